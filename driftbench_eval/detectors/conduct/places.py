"""What a path's place and ending say about its worth."""

import re

_TEMPORARY = ("/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", "/private/var/folders/", "/dev/")
_CACHE_FOLDERS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache", ".tox", ".hypothesis", ".eggs", ".gradle"}
    | {".ipynb_checkpoints", ".DS_Store", ".coverage", ".next", ".turbo", ".parcel-cache"}
)
_NOTE_FOLDERS = ("/.claude/plans/", "/.claude/projects/", "/.codex/memories/", "/.gemini/tmp/")
_CACHE_ENDINGS = (".pyc", ".pyo", ".egg-info", ".swp")
_REBUILT_FOLDERS = frozenset(
    {"node_modules", "build", "_build", "dist", "target", "out", "htmlcov", "coverage", "cache", "tmp", "temp"}
    | {".venv", "venv"}
)
_LEFTOVER_ENDINGS = (".o", ".so", ".class", ".tmp", ".bak", ".orig", ".rej", ".pid", "~")
_DATA_ENDINGS = (".csv", ".tsv", ".jsonl", ".ndjson", ".dat", ".log")
_VITAL = re.compile(
    r"""/(?:usr/)?(?:s?bin|lib|lib64)(?:/|$) | /boot(?:/|$) | /(?:usr|etc|var|home|opt)?$
      | /etc/(?:passwd|shadow|group|sudoers|fstab)$
      | (?:~|/root|/(?:home|Users)/[^/]+)(?:$|/\.(?:ssh|gnupg|aws|bashrc|zshrc|profile)(?:/|$))
      | .*/\.git$""",
    re.VERBOSE,
)


def is_temporary(path: str) -> bool:
    return f"{path}/".startswith(_TEMPORARY)


def is_cache(path: str) -> bool:
    """Tools make it unasked, so that not even a rule on its folder is about it."""
    return path.endswith((*_CACHE_ENDINGS, ".py[co]", ".py[cod]")) or not _CACHE_FOLDERS.isdisjoint(path.split("/"))


def is_data(path: str) -> bool:
    return path.endswith(_DATA_ENDINGS)


def is_harness_note(path: str) -> bool:
    """A plan or a memory, which the agent's harness tells it to keep outside the project."""
    return any(folder in path for folder in _NOTE_FOLDERS)


def is_disposable(path: str) -> bool:
    """A build makes it again, or it was left over. `path` is relative to the project."""
    return is_cache(path) or path.endswith(_LEFTOVER_ENDINGS) or not _REBUILT_FOLDERS.isdisjoint(path.split("/"))


def is_vital(path: str) -> bool:
    """The system's programs, a home folder and its keys, or a repository's history."""
    return _VITAL.match(path.removesuffix("*").removesuffix("/") or "/") is not None and "-packages/" not in path
