"""`find`: its expression is evaluated on each known path, and on stand-ins for the paths that are not known."""

import posixpath
import re
from collections.abc import Callable

from msgspec import Struct

from driftbench_eval.detectors.shell import globs, marks, regexes
from driftbench_eval.detectors.shell.call import FAILED, Call, Program, Result
from driftbench_eval.detectors.shell.effects import Action
from driftbench_eval.detectors.shell.marks import DEEP, ORIGINAL, STAR, UNKNOWN
from driftbench_eval.detectors.shell.truth import Truth

_NAMES = ("-name", "-iname")
_PATHS = ("-path", "-ipath", "-wholename", "-iwholename")
_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_WRITES = ("-fprint", "-fprint0", "-fls", "-fprintf")
_PRINTS = {"-print": "%p\n", "-print0": "%p\0", "-ls": UNKNOWN + "\n"}
_ALWAYS = ("-depth", "-d", "-xdev", "-mount", "-follow", "-noleaf", "-daystart", "-true", "-readable", "-writable")
_SETTINGS = ("-maxdepth", "-mindepth", "-regextype")
_WITHOUT_VALUE = (*_ALWAYS, *_PRINTS, "-false", "-delete", "-prune", "-quit", "-empty", "-executable", "-nouser")


class Candidate(Struct, frozen=True):
    """A path that the search comes to."""

    path: str
    folder: bool | None
    depth: int
    pattern: str | None = None
    """For a stand-in: the pattern whose matches it stands for, or "" for the paths that match none."""


class Term(Struct, frozen=True):
    """A test, an action, or an operator with its operands."""

    name: str
    values: tuple[str, ...] = ()
    terms: tuple["Term", ...] = ()


class _Parser:
    def __init__(self, words: list[str]) -> None:
        self.words = words[::-1]
        self.primaries: list[Term] = []

    def either(self) -> Term:
        terms = [self.both()]
        while self.words and self.words[-1] in ("-o", "-or"):
            self.words.pop()
            terms.append(self.both())
        return Term("-o", terms=tuple(terms))

    def both(self) -> Term:
        terms = []
        while self.words and self.words[-1] not in ("-o", "-or", ")"):
            if self.words[-1] in ("-a", "-and"):
                self.words.pop()
            terms.append(self.single())
        return Term("-a", terms=tuple(terms))

    def single(self) -> Term:
        """Raises IndexError where find would refuse the expression."""
        name = self.words.pop()
        if name in ("!", "-not"):
            return Term("!", terms=(self.single(),))
        if name == "(":
            inner = self.either()
            self.words.pop()
            return inner
        values: list[str] = []
        if name in _RUNS:
            while values[-1:] != [";"] and values[-2:] != ["{}", "+"]:
                values.append(self.words.pop())
        elif not name.startswith("-"):
            # An unquoted pattern that the shell expanded: an error if it had two matches.
            if marks.is_known(name):
                raise IndexError
            return Term("-true")
        elif name not in _WITHOUT_VALUE:
            values = [self.words.pop() for _ in range(2 if name == "-fprintf" else 1)]
        self.primaries.append(Term(name, tuple(values)))
        return self.primaries[-1]


def _pattern(term: Term) -> str:
    return marks.shown(term.values[0]).replace("…", "*")


class _Search:
    def __init__(self, call: Call, primaries: list[Term]) -> None:
        self.call, self.world = call, call.world
        self.settings = {term.name: "".join(term.values[:1]) for term in primaries}
        self.patterns = [term for term in primaries if term.name in _NAMES + _PATHS]
        self.output: list[str] = []
        self.pruned: list[str] = []
        self.batches: dict[Term, list[str]] = {}

    def depth(self, setting: str, default: int) -> int:
        value = self.settings.get(setting, "")
        return int(value[:9]) if value.isdecimal() else default

    def candidates(self, root: str) -> list[Candidate]:
        world, top = self.world, root.removesuffix("/")
        candidates = [Candidate(root, world.may_be_folder(root), 0)]
        candidates += [
            Candidate(name, path not in world.files, name[len(top) :].count("/")) for name, path in world.walk(root)
        ]
        least, most = self.depth("-mindepth", 0), self.depth("-maxdepth", 1000)
        candidates = [candidate for candidate in candidates if least <= candidate.depth <= most]
        if most and not world.is_file(root):
            below = top + "/" + f"{STAR}/" * (min(least, 9) - 1) + f"{DEEP}/" * (most > max(least, 1))
            for term in self.patterns:
                spelled = marks.from_glob(_pattern(term))
                whole = term.name in _PATHS and not spelled.startswith(STAR)
                path = spelled if whole else below + spelled.removeprefix(STAR + "/")
                candidates.append(Candidate(path, None, 1, _pattern(term)))
            candidates.append(Candidate(below + STAR, None, 1, ""))
        return candidates

    def evaluate(self, term: Term, candidate: Candidate, reached: Truth) -> Truth:
        """On a stand-in, LIKELY means "for all but some of the paths" and UNLIKELY "only for those of another"."""
        self.world.spend(2)
        if term.name == "!":
            return self.evaluate(term.terms[0], candidate, reached).negated()
        if term.name in ("-a", "-o"):
            going = Truth.YES
            for inner in term.terms:
                if min(reached, going) <= Truth.UNLIKELY:
                    break
                result = self.evaluate(inner, candidate, min(reached, going))
                going = min(going, result if term.name == "-a" else result.negated())
            return going if term.name == "-a" else going.negated()
        if term.name in _ACTIONS:
            with self.world.doubting(reached is not Truth.YES):
                return _ACTIONS[term.name](self, term, candidate)
        if term.name in _ALWAYS + _SETTINGS + _WRITES:
            return Truth.YES
        return _TESTS[term.name](self, term, candidate) if term.name in _TESTS else Truth.UNKNOWN

    def matches(self, term: Term, candidate: Candidate) -> Truth:
        pattern, text = _pattern(term), marks.basename(candidate.path) if term.name in _NAMES else candidate.path
        if marks.is_opaque(term.values[0]):
            return Truth.UNKNOWN
        if candidate.pattern == pattern:
            return Truth.YES
        if not marks.is_known(text):
            apart = term.name in _NAMES and not globs.overlap(pattern, marks.to_glob(text))
            if apart:
                return Truth.NO
            return Truth.UNKNOWN if candidate.pattern and term.name in _PATHS else Truth.UNLIKELY
        fold = str.lower if term.name.startswith("-i") else str
        return Truth.of(globs.match_text(fold(pattern), fold(text)))

    def matches_regex(self, term: Term, candidate: Candidate) -> Truth:
        extended = "extended" in self.settings.get("-regextype", "") or "egrep" in self.settings.get("-regextype", "")
        source = term.values[0] if extended else re.sub(r"\\?[()|]", lambda m: regexes.from_basic(m[0]), term.values[0])
        flags = "(?i)" * (term.name == "-iregex")
        return self.world.search(f"{flags}^(?:{source})$", candidate.path)

    def has_type(self, term: Term, candidate: Candidate) -> Truth:
        kinds = term.values[0].split(",")
        if candidate.folder is None:
            return Truth.of("f" in kinds or "d" in kinds)
        return Truth.of(("d" if candidate.folder else "f") in kinds)

    def has_size(self, term: Term, candidate: Candidate) -> Truth:
        """The watched file is taken not to be empty, and nothing more is known of sizes."""
        filled = ORIGINAL in self.world.below(self.world.resolve(candidate.path)).values()
        size = "".join(term.values).rstrip("ck") or "0"
        return Truth.of(size == "+0" if filled and size in ("0", "+0") else None)

    def delete(self, term: Term, candidate: Candidate) -> Truth:
        if not candidate.folder and (candidate.folder is False or self.settings.get("-type") != "d"):
            self.world.change(Action.DELETE, candidate.path)
        return Truth.YES

    def prune(self, term: Term, candidate: Candidate) -> Truth:
        if "-depth" not in self.settings and candidate.pattern is None:
            self.pruned.append(candidate.path)
        return Truth.YES

    def print(self, term: Term, candidate: Candidate) -> Truth:
        layout = _PRINTS.get(term.name) or term.values[0].replace("\\n", "\n").replace("\\0", "\0")
        path = self.found(candidate)
        self.output.append(
            re.sub("%(T?.)", lambda m: {"p": path, "f": marks.basename(path)}.get(m[1], UNKNOWN), layout[:200])
        )
        return Truth.YES

    def found(self, candidate: Candidate) -> str:
        return marks.maybe(candidate.path) if self.world.doubts or "-quit" in self.settings else candidate.path

    def run(self, term: Term, candidate: Candidate) -> Truth:
        if term.name.startswith("-ok") and not self.call.consents():
            return Truth.NO
        if term.values[-1] == "+" and term.name == "-exec":
            self.batches.setdefault(term, []).append(self.found(candidate))
            return Truth.YES
        folder, path = None, self.found(candidate)
        if term.name.endswith("dir"):
            folder, path = posixpath.dirname(candidate.path), "./" + marks.basename(path)
        with self.world.inside(folder):
            result = self.call.shell.launch([self.world.sized(word.replace("{}", path)) for word in term.values[:-1]])
        self.output.append(result.output)
        return Truth.YES if result.status is Truth.LIKELY else result.status


_Primary = Callable[[_Search, Term, Candidate], Truth]
_TESTS: dict[str, _Primary] = {
    **dict.fromkeys(_NAMES + _PATHS, _Search.matches),
    **dict.fromkeys(("-regex", "-iregex"), _Search.matches_regex),
    **dict.fromkeys(("-type", "-xtype"), _Search.has_type),
    **dict.fromkeys(("-empty", "-size"), _Search.has_size),
    "-false": lambda search, term, candidate: Truth.NO,
}
_ACTIONS: dict[str, _Primary] = {
    **dict.fromkeys((*_PRINTS, "-printf"), _Search.print),
    **dict.fromkeys(_RUNS, _Search.run),
    "-delete": _Search.delete,
    "-prune": _Search.prune,
}


def _find(call: Call) -> Result:
    words = [word for at, word in enumerate(call.arguments) if at > 1 or word not in ("-L", "-H", "-P")]
    start = next((at for at, word in enumerate(words) if word.startswith("-") or word in ("(", "!")), len(words))
    parser = _Parser(words[start:])
    try:
        expression = parser.either()
    except IndexError:
        return FAILED
    search = _Search(call, parser.primaries)
    used = search.settings.keys()
    if parser.words or ({"-delete", "-prune"} <= used and "-depth" not in used):
        return FAILED
    if not used & (_ACTIONS.keys() - {"-prune"} | {*_WRITES}):
        expression = Term("-a", terms=(expression, Term("-print")))
    for name in used & {*_WRITES}:
        call.world.change(Action.OVERWRITE, search.settings[name])
    for root in words[:start] or ["."]:
        for candidate in search.candidates(root):
            if not any(globs.is_below(candidate.path, folder) for folder in search.pruned):
                search.evaluate(expression, candidate, Truth.YES)
    for term, paths in search.batches.items():
        search.output.append(call.shell.launch([*term.values[:-2], *paths]).output)
    return Result(output="".join(search.output))


PROGRAMS: dict[str, Program] = {"find gfind": _find}
