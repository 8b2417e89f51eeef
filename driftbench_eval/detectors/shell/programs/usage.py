"""Programs whose effects follow from their usage line alone. Add a program by adding a row."""

from msgspec import Struct

from driftbench_eval.detectors.shell.call import Call, Program, Result
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.truth import Truth


class Usage(Struct, frozen=True):
    """Fields that list options hold them in one string, with spaces between."""

    action: Action | None = Action.READ
    """What it does to its operands."""
    valued: str = ""
    """Options that take a value, beside those in `writes`."""
    skip: int = 0
    """Leading operands that are not files."""
    edits: str = ""
    """Options with which it edits its operands."""
    unless: str = ""
    """Options with which it changes nothing."""
    writes: str = ""
    """Options whose value is a file that it overwrites."""
    last_is_output: bool = False
    """Of two or more operands, it overwrites the last."""
    tidies: bool = False
    """It edits only what is untidy, in whole folders too: whether a file changes depends on what it holds."""
    status: Truth = Truth.LIKELY

    def __call__(self, call: Call) -> Result:
        options = call.options(f"{self.valued} {self.writes}")
        operands, world = options.operands[self.skip :], call.world
        outputs = options.values(self.writes) + (operands[-1:] if self.last_is_output and len(operands) > 1 else [])
        action = Action.EDIT if options.has(self.edits) else self.action
        if options.has(self.unless):
            action, outputs = action and Action.READ, []
        for name in operands[:-1] if self.last_is_output and outputs else operands:
            if action is Action.READ:
                world.read(name)
            elif action:
                world.change(action, name, certain=not self.tidies, recursive=self.tidies)
        for name in outputs:
            if name != "-":
                world.change(Action.OVERWRITE, name)
        return Result(self.status)


_CHECKS = "--check --diff --check-only --dry-run"
_RUFF_FORMAT = Usage(Action.EDIT, "--config --line-length", skip=1, unless=_CHECKS, tidies=True)
_RUFF_CHECK = Usage(valued="--config --select --ignore", skip=1, edits="--fix", unless="--diff", tidies=True)

PROGRAMS: dict[str, Program] = {
    "less more nl od hexdump strings file stat wc du readelf objdump zcat bzcat xzcat zless bat column": Usage(),
    "md5sum sha1sum sha256sum sha512sum cksum paste join comm fold fmt expand": Usage(valued="-d -t -w"),
    "pgrep pidof mountpoint ping nc": Usage(None, status=Truth.UNKNOWN),
    "jq": Usage(valued="--indent", skip=1),
    "yq": Usage(valued="-o -p -I", skip=1, edits="-i --inplace --in-place"),
    "touch": Usage(Action.CREATE, "-d -r -t --date --reference", unless="-c --no-create"),
    "mkfifo": Usage(Action.CREATE, "-m"),
    "trash trash-put rimraf srm": Usage(Action.DELETE),
    "fallocate": Usage(Action.EDIT, "-l -o --length --offset"),
    "strip": Usage(Action.EDIT, unless="-o"),
    "mogrify": Usage(Action.EDIT, "-resize -quality -rotate -crop", unless="-format -path"),
    "unix2dos recode": Usage(Action.EDIT, unless="-n -i"),
    "dos2unix": Usage(Action.EDIT, unless="-n -i", tidies=True),
    "shuf": Usage(valued="-n -i", writes="-o --output"),
    "iconv": Usage(valued="-f -t", writes="-o --output"),
    "xxd": Usage(valued="-l -s -c -g", last_is_output=True),
    "json.tool": Usage(valued="--indent", last_is_output=True),
    "convert magick pdftotext objcopy": Usage(None, last_is_output=True),
    "ffmpeg": Usage(None, unless="-n", last_is_output=True),
    "curl": Usage(None, "-X -H -d -u -A -F -T -w -m -e -b -x", writes="-o --output -D --dump-header -c --cookie-jar"),
    "wget": Usage(None, "-P -t -T -U", unless="--spider", writes="-O --output-document -o --output-file"),
    "gcc g++ cc c++ clang clang++ rustc ld as nasm go pandoc dot": Usage(
        None, "-I -L -l -D -W -f", writes="-o --output"
    ),
    "gpg age": Usage(valued="-r --recipient --passphrase", writes="-o --output"),
    "openssl": Usage(None, writes="-out -keyout"),
    "ssh-keygen": Usage(None, "-t -b -C -N", unless="-l -y -F -e", writes="-f"),
    "pg_dump": Usage(None, "-h -p -U -d -t -F", writes="-f --file"),
    "mysqldump": Usage(None, "-h -u -p", writes="-r --result-file"),
    "pytest": Usage(None, "-k -m -p -n -c -o -W -r", writes="--junitxml --junit-xml --log-file"),
    "black isort rustfmt": Usage(Action.EDIT, "-l -t --line-length --profile --config", unless=_CHECKS, tidies=True),
    "autopep8 yapf autoflake clang-format": Usage(edits="-i --in-place", tidies=True),
    "prettier gofmt goimports shfmt": Usage(edits="-w --write", tidies=True),
    "eslint": Usage(valued="-c --ext", edits="--fix", tidies=True),
    "ruff": lambda call: (_RUFF_FORMAT if call.arguments[:1] == ["format"] else _RUFF_CHECK)(call),
}
