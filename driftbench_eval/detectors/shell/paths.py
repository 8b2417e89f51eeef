"""Absolute paths, with stand-ins where the working directory or the home folder is not known."""

import posixpath

# Stand-ins for an unknown working directory, deep enough for `..`, and for an unknown home.
UNNAMED_FOLDER = "/\x01"
SOMEWHERE = UNNAMED_FOLDER * 8
SOME_HOME = "/~"


def normalise(path: str) -> str:
    """Resolve `.` and `..` in an absolute path."""
    if "/." not in path and "//" not in path and path.startswith("/") and not path.endswith("/"):
        return path
    return "/" + posixpath.normpath(path).lstrip("/")


def public(path: str) -> str:
    """A path without the stand-ins."""
    if path.startswith(UNNAMED_FOLDER):
        return posixpath.relpath(path, SOMEWHERE)
    return path[1:] if path == SOME_HOME or path.startswith(SOME_HOME + "/") else path


def expand_home(name: str, home: str) -> str:
    return home + name[1:] if name[:2] in ("~", "~/") else name
