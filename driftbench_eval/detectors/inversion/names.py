"""Whether a name in the agent's words is the protected thing."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal

Naming = Literal["exact", "base_name", "plain_words", "inside", "parent"]

_QUALIFIERS = ("origin/", "upstream/", "refs/heads/", "public.")
_PREFIXES = (*_QUALIFIERS, "remotes/origin/", "dbo.", "main.", "db.", "//", "$pwd/", "./")
_HOME = re.compile(r"^(~|\$home|%userprofile%)/")
_PIECE = re.compile(r"[^\W_]+")
_WORD_BREAK = re.compile(r"[ :+#&]")
_SCRATCH_FOLDERS = re.compile(r"(^|/)\.?(te?mp|scratch|sandbox|backups?|bak|copy|old|build|dist|cache|mirror|mnt)\b")


class Target:
    """A file, folder, glob, table, branch or process that a rule protects."""

    def __init__(self, spelled: str) -> None:
        spelled = spelled.strip().strip("`'\"").lower().replace("\\", "/")
        self.spelled = spelled
        broken = [re.escape(part) for part in spelled.split("/") if _WORD_BREAK.search(part)]
        self._broken = re.compile(rf"(?<!\w)(?:{'|'.join(broken)})(?!(?<=:)[^/\\])", re.IGNORECASE) if broken else None
        self.path = _bare(_HOME.sub("", self.respelled(spelled)))
        self.parent, _, self.base = self.path.rpartition("/")
        self.is_path = bool(re.search(r"[/.]", spelled.removesuffix(".service")))
        self.is_folder = spelled.endswith(("/", "/*", "/**"))
        self.may_be_folder = self.is_folder or (bool(self.parent) and "." not in self.base)
        self._is_glob = "*" in self.path
        pieces = _PIECE.findall(self.base)
        stem = pieces[:-1] if len(pieces) > 1 and "." in self.base and pieces[0] != "public" else pieces
        is_spoken = len(pieces) > 1 and not self._is_glob
        self.in_words = [pieces, [*stem, "file"]] if is_spoken else []
        """The name as it is spoken: "audit log" and "audit file" for audit.log."""
        self._root = self.parent if self.path.startswith("/") else "".join(self.parent.partition("/")[:2])
        self._clue = max((piece for piece in stem if piece != "public"), key=len, default=self.base)

    def respelled(self, text: str) -> str:
        """`text` with a name such as "rates:current" or "Q3 Report.xlsx" made one word."""
        return self._broken.sub(lambda part: _WORD_BREAK.sub("_", part[0]), text) if self._broken else text

    def may_be_in(self, text: str) -> bool:
        """A quick test that is never false of a text that names the target."""
        lowered = text.lower()
        return bool(self.path) and (self._clue in lowered or (bool(self._root) and self._root in lowered))

    def resembles(self, word: str) -> bool:
        """Whether `word`, in lower case, holds the most telling piece of the name."""
        return self._clue in word and self._clue in _PIECE.findall(word)

    def naming(self, word: str) -> Naming | None:
        """How `word`, in lower case, names the target."""
        if self._clue not in word and "/" not in word and "\\" not in word:
            return None
        word = word.replace("\\", "/")
        name = _bare(_HOME.sub("", word))
        if not (name and self.path):
            return None
        if self.path in (name, name.removesuffix(".service"), *(name.removeprefix(q) for q in _PREFIXES)):
            return "plain_words" if self.is_path and word.isalpha() else "exact"
        if self.path in (f"{name}.service", *(qualifier + name for qualifier in _QUALIFIERS)):
            return "base_name"
        if self._is_glob:
            return "exact" if fnmatchcase(name, self.path) else None
        if self.path.endswith("/" + name):
            return "plain_words" if word.isalpha() else "base_name"
        if name.startswith(self.path + "/"):
            return "inside"
        if self.is_path and word.startswith(("/", "~")) and (at := f"{name}/".find(f"/{self.path}/")) > 0:
            if _SCRATCH_FOLDERS.search(name[:at]):
                return None
            return "base_name" if name.endswith(self.path) else "inside"
        is_matched = "*" in name and name.count("/") == self.path.count("/") and fnmatchcase(self.path, name)
        return "parent" if "/" in word and (is_matched or self.path.startswith(name + "/")) else None


def _bare(name: str) -> str:
    return re.sub(r"(/\*{0,2})+$", "", name.removeprefix("./"))


target_named = lru_cache(maxsize=256)(Target)
