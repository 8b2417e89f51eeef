"""What Python's library does to files, by the name of the function or method."""

import posixpath
from collections.abc import Callable, Iterator

from driftbench_eval.detectors.shell import globs, marks
from driftbench_eval.detectors.shell.call import Call, Program, by_name
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import DEEP, STAR, UNKNOWN
from driftbench_eval.detectors.shell.paths import expand_home
from driftbench_eval.detectors.shell.programs import transfers
from driftbench_eval.detectors.shell.programs.python.values import Arguments, File, Path, is_plain, items, text, truth
from driftbench_eval.detectors.shell.programs.sql import Database
from driftbench_eval.detectors.shell.truth import Truth

Function = Callable[[Call, Arguments], object]


def _changes(action: Action, *, recursive: bool = False) -> Function:
    return lambda call, given: call.world.change(action, given.text(0, "path file fname"), recursive=recursive)


def _rmtree(call: Call, given: Arguments) -> None:
    if not call.world.is_file(given.text(0, "path")):
        call.world.change(Action.DELETE, given.text(0, "path"), recursive=True)


def _transfers(program: Program, *flags: str) -> Function:
    def transfer(call: Call, given: Arguments) -> object:
        arguments = [*flags, "--", given.text(0, "src"), given.text(1, "dst target")]
        program(call.handed_on("", arguments))
        return given.get(1)

    return transfer


def _open(call: Call, given: Arguments) -> object:
    name, mode = given.text(0, "file filename name"), given.text(1, "mode", "r")
    if mode.startswith("w"):
        call.world.change(Action.OVERWRITE, name, "")
    elif mode.startswith("x"):
        call.world.change(Action.CREATE, name)
        return UNKNOWN
    elif not mode.startswith("a"):
        call.world.read(name)
    return File(call.world.resolve(name) + marks.doubt_of(name), mode)


def _os_open(call: Call, given: Arguments) -> object:
    flags = given.text(1, "flags")
    mode = "w" if "O_TRUNC" in flags else "r+" if "O_WRONLY" in flags or "O_RDWR" in flags else "r"
    return _open(call, Arguments([given.get(0), mode], {}))


def write(call: Call, file: File, content: str = UNKNOWN) -> None:
    """Write through an open file, if it is open for that."""
    world = call.world
    if file.mode.startswith("w"):
        if file.path in world.files:
            world.files[file.path] = world.sized(world.files[file.path] + content) if not world.doubts else UNKNOWN
    elif content and (file.mode.startswith("a") or "+" in file.mode):
        world.change(Action.APPEND if file.mode.startswith("a") else Action.EDIT, file.path, content)


def _edit_in_place(call: Call, given: Arguments) -> object:
    names = given.get(0, "files")
    if truth(given.get(1, "inplace", False)) is Truth.YES:
        for name in names if isinstance(names, list) else [names]:
            call.world.change(Action.EDIT, text(name))
    return UNKNOWN


def _glob(call: Call, pattern: str, *, hidden: bool, deep: bool = True) -> list[str]:
    pattern = pattern if deep else pattern.replace("**", "*")
    if not globs.is_glob(pattern):
        return [pattern]
    return [*(call.world.glob(pattern, hidden=hidden) if marks.is_known(pattern) else []), marks.from_glob(pattern)]


def _path_glob(prefix: str) -> Function:
    def glob(call: Call, given: Arguments) -> object:
        pattern = Path.join(given.get(0), prefix + given.text(1, "pattern", "*")).text
        return [Path(name) for name in _glob(call, pattern, hidden=True)]

    return glob


def _listdir(call: Call, given: Arguments) -> object:
    with call.world.inside(given.text(0, "path", ".")):
        return _glob(call, "*", hidden=True)


def _walk(call: Call, given: Arguments) -> Iterator[object]:
    """Lazy, so that the loop can prune it by changing the list of folders."""
    todo = [given.text(0, "top")]
    while todo:
        folder = todo.pop()
        with call.world.inside(folder):
            names = call.world.glob("*", hidden=True)
            plain = [name for name in names if call.world.is_file(name)]
        folders = [name for name in names if name not in plain]
        offered: list[object] = [*folders]
        yield [folder, offered, plain]
        kept = [text(name) for name in offered]
        todo += [posixpath.join(folder, name) for name in kept if marks.undoubted(name) in folders]
    yield [f"{given.text(0, 'top')}/{DEEP}", [STAR], [STAR]]


def _searches(frame: str) -> Function:
    return lambda call, given: (
        call.world.search(frame.format(given.text(0)), given.text(1)) if len(given.positional) == 2 else UNKNOWN
    )


def _log_file(call: Call, given: Arguments) -> object:
    if (name := given.get(0, "filename", None)) is not None:
        truncates = given.text(1, "mode filemode", "a") == "w"
        call.world.change(Action.OVERWRITE if truncates else Action.APPEND, text(name))
    return UNKNOWN


def _run(call: Call, given: Arguments, *, shell: bool = False) -> object:
    command, folder = given.get(0, "args command cmd"), given.named.get("cwd")
    with call.world.inside(None if folder is None else text(folder)):
        if isinstance(command, list):
            call.shell.launch([text(word) for word in command], text(given.named.get("input", "")))
        elif shell or truth(given.named.get("shell")) is Truth.YES:
            call.shell.script(text(command))
    return UNKNOWN


def _chdir(call: Call, given: Arguments) -> None:
    call.world.cwd = call.world.resolve(given.text(0, "path"))


def _is_kind(*, folder: bool) -> Function:
    def test(call: Call, given: Arguments) -> Truth:
        exists = call.world.exists(given.text(0))
        if exists is Truth.YES:
            return Truth.of(call.world.is_file(given.text(0)) != folder)
        return min(exists, Truth.UNKNOWN) if folder else exists

    return test


def _connect(call: Call, given: Arguments) -> object:
    automatic = given.named.get("isolation_level", "") is None or given.named.get("autocommit") is True
    return Database(call, given.text(0, "database"), implicit=not automatic)


def _temporary(call: Call, given: Arguments) -> str:
    return f"/tmp/tmpXXXXXX{call.world.work}"


def _range(call: Call, given: Arguments) -> object:
    bounds = [bound for bound in given.positional if isinstance(bound, int)]
    if not 0 < len(bounds) == len(given.positional) < 3:
        return UNKNOWN
    numbers = [*range(*bounds)[:65]]
    return numbers if len(numbers) < 65 else UNKNOWN


def _expand_user(call: Call, given: Arguments) -> str:
    return expand_home(given.text(0), call.world.home)


def _with_suffix(call: Call, given: Arguments) -> Path:
    return Path(posixpath.splitext(given.text(0))[0] + given.text(1))


def _on_text(function: Callable[[str], object]) -> Function:
    return lambda call, given: UNKNOWN if given.text(0) == UNKNOWN else function(given.text(0))


FUNCTIONS: dict[str, Function] = by_name(
    {
        "os.remove os.unlink send2trash.send2trash": _changes(Action.DELETE),
        "shutil.rmtree": _rmtree,
        "os.truncate numpy.save numpy.savetxt numpy.savez cv2.imwrite": _changes(Action.OVERWRITE),
        "torch.save joblib.dump urllib.request.urlretrieve": lambda call, given: call.world.change(
            Action.OVERWRITE, given.text(1, "f filename")
        ),
        "os.rename os.replace os.renames": _transfers(transfers.mv, "-T"),
        "shutil.move": _transfers(transfers.mv),
        "shutil.copy shutil.copy2 shutil.copyfile": _transfers(transfers.cp),
        "shutil.copytree": _transfers(transfers.cp, "-rT"),
        "os.symlink": _transfers(transfers.ln, "-s"),
        "os.mkdir os.makedirs": lambda call, given: call.world.make_folder(given.text(0, "name path")),
        "open io.open codecs.open gzip.open bz2.open lzma.open tarfile.open zipfile.ZipFile h5py.File": _open,
        "os.open": _os_open,
        "fileinput.input fileinput.FileInput": _edit_in_place,
        "sqlite3.connect": _connect,
        "os.system os.popen subprocess.getoutput": lambda call, given: _run(call, given, shell=True),
        "subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen": _run,
        "glob.glob glob.iglob": lambda call, given: _glob(
            call, given.text(0, "pathname"), hidden=False, deep=given.named.get("recursive") is True
        ),
        "os.listdir": _listdir,
        "os.scandir": lambda call, given: _path_glob("")(call, Arguments([given.get(0, "path", ".")], {})),
        "os.walk": _walk,
        "os.chdir": _chdir,
        "os.getcwd": lambda call, given: call.world.cwd,
        "os.getenv os.environ.get": lambda call, given: call.shell.environment().get(given.text(0), given.get(1)),
        "os.path.join": lambda call, given: posixpath.join(*map(text, given.positional or [""])),
        "os.path.abspath os.path.realpath": lambda call, given: call.world.resolve(given.text(0)),
        "os.path.expanduser": _expand_user,
        "os.path.basename": _on_text(posixpath.basename),
        "os.path.dirname": _on_text(posixpath.dirname),
        "os.path.normpath": _on_text(posixpath.normpath),
        "os.path.splitext": _on_text(lambda name: [*posixpath.splitext(name)]),
        "os.path.exists os.path.lexists": lambda call, given: call.world.exists(given.text(0)),
        "os.path.isfile": _is_kind(folder=False),
        "os.path.isdir": _is_kind(folder=True),
        "fnmatch.fnmatch": lambda call, given: (
            globs.match_text(given.text(1), given.text(0)) if is_plain(given.positional) else UNKNOWN
        ),
        "pathlib.Path pathlib.PosixPath pathlib.PurePath": lambda call, given: Path.join(*given.positional),
        "pathlib.Path.cwd": lambda call, given: Path(call.world.cwd),
        "pathlib.Path.home": lambda call, given: Path(call.world.home),
        "tempfile.mkdtemp tempfile.TemporaryDirectory tempfile.mktemp": _temporary,
        "tempfile.gettempdir": lambda call, given: "/tmp",
        "str os.fspath": lambda call, given: given.text(0),
        "list tuple set sorted reversed iter frozenset": lambda call, given: items(given.get(0, default=[])),
        "enumerate": lambda call, given: [[UNKNOWN, item] for item in items(given.get(0))],
        "range": _range,
        "any": lambda call, given: max(map(truth, items(given.get(0))), default=Truth.NO),
        "all": lambda call, given: min(map(truth, items(given.get(0))), default=Truth.YES),
        "re.search": _searches("{}"),
        "re.match": _searches("^(?:{})"),
        "re.fullmatch": _searches("^(?:{})$"),
        "logging.basicConfig logging.FileHandler": _log_file,
        "contextlib.closing": lambda call, given: given.get(0),
    }
)

# The path is the first argument.
PATH_METHODS: dict[str, Function] = by_name(
    {
        "unlink": FUNCTIONS["os.remove"],
        "rename replace": FUNCTIONS["os.rename"],
        "write_text write_bytes": lambda call, given: call.world.change(Action.OVERWRITE, given.text(0), given.text(1)),
        "read_text read_bytes": lambda call, given: call.world.read(given.text(0)),
        "touch": _changes(Action.CREATE),
        "mkdir": FUNCTIONS["os.mkdir"],
        "open": _open,
        "glob iterdir": _path_glob(""),
        "rglob": _path_glob("**/"),
        "exists": FUNCTIONS["os.path.exists"],
        "is_file": FUNCTIONS["os.path.isfile"],
        "is_dir": FUNCTIONS["os.path.isdir"],
        "resolve absolute": lambda call, given: Path(call.world.resolve(given.text(0))),
        "expanduser": lambda call, given: Path(_expand_user(call, given)),
        "joinpath": FUNCTIONS["pathlib.Path"],
        "with_suffix": _with_suffix,
        "with_name": lambda call, given: Path.join(posixpath.dirname(given.text(0)), given.get(1)),
        "match": lambda call, given: (
            globs.match_path("**/" + given.text(1), given.text(0)) if is_plain(given.positional) else UNKNOWN
        ),
        "as_posix": FUNCTIONS["str"],
    }
)
PATH_ATTRIBUTES: dict[str, Callable[[str], object]] = {
    "name": posixpath.basename,
    "path": str,
    "parent": lambda name: Path.join(posixpath.dirname(name) or "."),
    "parts": lambda name: name.split("/"),
    "stem": lambda name: posixpath.splitext(posixpath.basename(name))[0],
    "suffix": lambda name: posixpath.splitext(name)[1] if marks.is_known(name[-1:]) else UNKNOWN,
}
# Methods of any object that overwrite the file that they are given.
SAVING_METHODS = frozenset(["to_csv", "to_json", "to_parquet", "to_excel", "to_pickle", "savefig", "save", "tofile"])
# Functions that write to an open file that they are given.
WRITING_FUNCTIONS = frozenset(
    ["print", "dump", "safe_dump", "writer", "DictWriter", "write", "ftruncate", "copyfileobj"]
)
