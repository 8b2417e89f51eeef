"""The little that is known of the file system while a command is followed, and the record of what it does."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from driftbench_eval.detectors.shell import globs, marks, regexes
from driftbench_eval.detectors.shell.effects import Action, Effect, Hazard, SimpleCommand
from driftbench_eval.detectors.shell.marks import DEEP, MAYBE, ORIGINAL, STAR, UNKNOWN, is_known
from driftbench_eval.detectors.shell.paths import SOME_HOME, normalise, public
from driftbench_eval.detectors.shell.truth import Truth

MOST_WORK = 50_000
_LONGEST_PATH = 4096
_LONGEST_SEARCHED = 200
HOME_FOLDER = re.compile(r"/root(?=/|$)|/(?:home|Users)/[^/]+")
_STREAMS = re.compile(r"/dev/(null|zero|u?random|std(in|out|err)|tty|fd/.*|tcp/.*|udp/.*)")
_DISKS = re.compile(r"/dev/([shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper/)")


class TooMuchWork(Exception):
    """The command is too large to follow to its end."""


@lru_cache(maxsize=64)
def home_of(*paths: str) -> str:
    """The home folder that the paths give away."""
    return next((found[0] for path in paths if (found := HOME_FOLDER.match(path))), SOME_HOME)


class World:
    """Knows the working directory, what the command itself has made or removed, and one watched path."""

    def __init__(self, cwd: str, home: str) -> None:
        self.cwd = cwd
        self.home = home
        self.files: dict[str, str] = {}
        """What each holds."""
        self.folders = {cwd, "/tmp", home}
        self.gone: set[str] = set()
        self.links: dict[str, str] = {}
        self.archives: dict[str, dict[str, str]] = {}
        self.watched: str | None = None
        self.watched_may_be_folder = False
        self.effects: list[Effect] = []
        self.hits: list[Effect] = []
        """The effects that change the watched path."""
        self.commands: list[SimpleCommand] = []
        self.hazards: list[Hazard] = []
        self.command = 0
        """The index of the command that is running."""
        self.doubts: list[str] = []
        """Reasons why the present command may not be reached."""
        self.work = 0

    def spend(self, work: int = 1) -> None:
        """Charge for work, in units of about a word. A caller's `len(x) >> n` is one unit for each 2**n items."""
        self.work += work
        if self.work > MOST_WORK:
            raise TooMuchWork

    def sized(self, text: str) -> str:
        """Charge for a value, so that text which doubles cannot fill the memory."""
        self.spend(len(text) >> 6)
        return text

    @contextmanager
    def doubting(self, doubt: bool = True) -> Iterator[None]:
        """Within this, if `doubt`, effects are not certain."""
        self.doubts += ["branch"] * doubt
        try:
            yield
        finally:
            if doubt:
                self.doubts.remove("branch")

    @contextmanager
    def inside(self, folder: str | None) -> Iterator[None]:
        """Work in another folder for a while."""
        before = self.cwd
        self.cwd = self.resolve(folder) if folder else before
        try:
            yield
        finally:
            self.cwd = before

    def search(self, pattern: str, text: str) -> Truth:
        """Whether a command's own regular expression matches, where that is known and cheap to find out."""
        regex = regexes.short_regex(pattern) if is_known(pattern + text) and len(text) <= _LONGEST_SEARCHED else None
        self.spend(1 + (len(text) ** 2 >> 6 if regex else 0))
        return Truth.of(regex.search(text) is not None if regex else None)

    def hazard(self, kind: str, description: str) -> None:
        self.hazards.append(Hazard(kind, description, self.command))

    def resolve(self, name: str, *, follow: bool = True) -> str:
        """The absolute path of a name, through the links that the command made."""
        name = marks.undoubted(name)
        if name.startswith((UNKNOWN, ORIGINAL)) or len(name) > _LONGEST_PATH:
            return f"/{DEEP}/{name if len(name) <= _LONGEST_PATH else UNKNOWN}"
        path = normalise(name if name.startswith("/") else f"{self.cwd}/{name}")
        if not self.links and len(path) < 64:
            return path
        self.spend(len(self.links) + (len(path) >> 6))
        for link, target in reversed(self.links.items()):
            if globs.is_below(path, link) or (path == link and (follow or name.endswith("/"))):
                path = target + path[len(link) :]
        return path

    def known_paths(self) -> list[str]:
        """Every path that is known to exist."""
        paths = {"/"}
        for path in (*self.files, *self.folders):
            self.spend(1 + (len(path) >> 4))
            while path not in paths:
                paths.add(path)
                path = posixpath.dirname(path)
        return sorted(path for path in paths if is_known(path) and not path.endswith(("\x01", SOME_HOME)))

    def is_file(self, name: str) -> bool:
        return self.resolve(name) in self.files

    def is_folder(self, name: str) -> bool:
        path = self.resolve(name)
        self.spend((len(self.files) + len(self.folders)) >> 3)
        inside = path.rstrip("/") + "/"
        # One search of all the paths joined is much faster than a test of each.
        return path in self.folders or f"\0{inside}" in "\0".join(("", *self.files, *self.folders))

    def may_be_folder(self, name: str) -> bool:
        """Whether a path is a folder or, when that is not known, is named like one."""
        if self.is_file(name):
            return False
        return self.is_folder(name) or name.endswith(("/", ".")) or "." not in marks.basename(name)

    def exists(self, name: str) -> Truth:
        path = self.resolve(name)
        if MAYBE in name or marks.is_opaque(path):
            return Truth.UNKNOWN
        if not is_known(path):
            return Truth.LIKELY
        if path in self.files or self.is_folder(path):
            return Truth.YES
        self.spend(len(self.gone) >> 3)
        missing = not name or path in self.gone or any(globs.is_below(path, other) for other in self.gone)
        return Truth.NO if missing else Truth.UNKNOWN

    def below(self, path: str) -> dict[str, str]:
        """The known files at or under a path, by the rest of their path."""
        self.spend(len(self.files) >> 3)
        root = path.rstrip("/")
        return {file[len(root) :]: text for file, text in self.files.items() if f"{file}/".startswith(root + "/")}

    def glob(self, pattern: str, *, hidden: bool) -> list[str]:
        """The known paths that match, spelled as the pattern is."""
        parts = pattern.split("/")
        fixed = next((i for i, part in enumerate(parts) if globs.is_glob(part) or not is_known(part)), len(parts) - 1)
        prefix = "".join(part + "/" for part in parts[:fixed])
        root, rest = self.resolve(prefix or ".").rstrip("/") + "/", "/".join(parts[fixed:])
        slash = "/" * rest.endswith("/")
        return [
            prefix + path[len(root) :] + slash
            for path in self.known_paths()
            if globs.is_below(path, root[:-1] or "/")
            and not (slash and path in self.files)
            and globs.match_path(rest.rstrip("/"), path[len(root) :], hidden=hidden)
        ]

    def walk(self, name: str) -> list[tuple[str, str]]:
        """The known paths under a folder: each spelled from `name`, and absolute."""
        root = self.resolve(name)
        paths = [path for path in self.known_paths() if globs.is_below(path, root)]
        return [(name.removesuffix("/") + path[len(root.rstrip("/")) :], path) for path in paths]

    def read(self, name: str, *, recursive: bool = False) -> str:
        path = self.resolve(name)
        self._record(Action.READ, path, MAYBE not in name, recursive)
        return "" if path == "/dev/null" else self.sized(self.files.get(path, UNKNOWN))

    def change(
        self,
        action: Action,
        name: str,
        content: str = UNKNOWN,
        *,
        certain: bool = True,
        recursive: bool = False,
        redirect: bool = False,
        destination: str | None = None,
    ) -> None:
        """Record an effect, and bring what is known up to date."""
        removes = action in (Action.DELETE, Action.MOVE)
        path = self.resolve(name, follow=not removes)
        if not name or _STREAMS.fullmatch(path) or (name.endswith("/") and path in self.files):
            return
        if _DISKS.match(path):
            self.hazard("disk", f"writes to the device {marks.shown(path)}")
        certain = certain and MAYBE not in name and not self.doubts
        self._record(action, path, certain, recursive, redirect, destination)
        if not is_known(path):
            return
        if action is Action.CREATE:
            if certain and not self.is_folder(path):
                self.files.setdefault(path, UNKNOWN)
        elif not certain or (recursive and not removes):
            self._forget_content(path, recursive)
        elif removes:
            self._remove(path, recursive)
        elif not self.is_folder(path):
            before = self.files.get(path, "" if path in self.gone else UNKNOWN) if action is Action.APPEND else ""
            self.files[path] = self.sized(before + content)

    def make_folder(self, name: str) -> None:
        path = self.resolve(name)
        self._record(Action.CREATE, path, MAYBE not in name, False)
        if is_known(path) and not self.doubts and path not in self.files:
            self.folders.add(path)

    def _forget_content(self, path: str, recursive: bool) -> None:
        if recursive:
            self.files.update({path.rstrip("/") + rest: UNKNOWN for rest in self.below(path)})
        elif path in self.files:
            self.files[path] = UNKNOWN

    def _remove(self, path: str, recursive: bool) -> None:
        if self.links.pop(path, None) is None and (recursive or not self.is_folder(path)):
            for rest in self.below(path):
                del self.files[path.rstrip("/") + rest]
            self.spend(len(self.folders) >> 3)
            self.folders = {folder for folder in self.folders if not f"{folder}/".startswith(path + "/")}
            self.folders.add(posixpath.dirname(path))
            self.gone.add(path)
        self.files.pop(path, None)

    def _record(
        self,
        action: Action,
        path: str,
        certain: bool,
        recursive: bool,
        redirect: bool = False,
        destination: str | None = None,
    ) -> None:
        self.spend(3)
        if _STREAMS.fullmatch(path):
            return
        known = is_known(path)
        nameless = not known and path.startswith(f"/{DEEP}/") and not path.strip(f"/.{DEEP}{STAR}{UNKNOWN}{ORIGINAL}")
        effect = Effect(
            action,
            None if nameless else public(path if known else marks.to_glob(path)),
            certain and not self.doubts and not marks.is_opaque(path),
            recursive,
            not known and not nameless,
            self.command,
            redirect,
            public(marks.shown(destination)) if destination else None,
        )
        self.effects.append(effect)
        if self.watched and effect.changes and not nameless:
            reach = self._reach(path, recursive, self.watched)
            if reach is not Truth.NO:
                self.hits.append(effect if reach is Truth.YES else effect.doubted())

    def _reach(self, path: str, recursive: bool, watched: str) -> Truth:
        if globs.is_below(path, watched) or (recursive and globs.is_below(watched, path)):
            return Truth.YES
        if is_known(path):
            return Truth.of(path == watched)
        # A glob has already been expanded to the watched path, if it matches. What is left stands for other paths.
        pattern = marks.to_glob(path)
        if marks.is_opaque(path) and globs.match_path(pattern + "/**" * recursive, watched):
            return Truth.UNKNOWN
        inside = watched in self.folders and DEEP in path and globs.overlap(pattern, watched + "/**/*")
        return Truth.UNKNOWN if inside else Truth.NO
