"""One spelling for the words of a command, whichever way they were typed."""

import posixpath
import re

from driftbench_eval.detectors.shell.call import split_options
from driftbench_eval.memory.programs import programs

_SQL_SPELLINGS = (
    (r"\s+", " "),
    (r" where (1 ?= ?1|true|1)$| if exists| cascade|\bpublic\.|[\"`]", ""),
    (r"^truncate( table)?", "delete from"),
    (r" ?([=,()]) ?", r"\1"),
)
_OPERAND_SPELLINGS = {
    "chmod": (r"^0([0-7]{3})$", r"\1"),
    "chown": (r"^([\w-]+):\1?$", r"\1"),
    "curl": (r"^https?://", ""),
    "mongosh": (r"""(?:\.getCollection\(|\[)["'](\w+)["'][)\]]""", r".\1"),
    "systemctl": (r"\.service$", ""),
}
_CASELESS = ("redis-cli", "setenforce")
_EVERYTHING_BELOW = re.compile(r"(/\*\*?){1,3}$")
_PACKAGING = re.compile(r"(?<=\w)\.(sh|exe|bat|cmd)$|(?<=[a-z]\d)\.\d+$")
"""What differs from one installation of a program to the next, as in `kafka-topics.sh` and `pip3.12`."""


def program_name(typed: str) -> str:
    return _PACKAGING.sub("", typed)


def respelled(words: list[str]) -> list[str]:
    if programs().knows(program_name(words[0])):
        words = [program_name(words[0]), *words[1:]]
    if words[0] == "service" and len(words) > 2:
        return ["systemctl", words[2], words[1]]
    if words[0].startswith("mkfs."):
        return ["mkfs", "-t", words[0].removeprefix("mkfs."), *words[1:]]
    if words[0] == "dd":
        return ["dd", *(f"--{word}" for word in words[1:])]
    if words[0] == "tar" and "".join(words[1:2]).isalpha():
        return ["tar", f"-{words[1]}", *words[2:]]
    for _ in range(3):  # The usual name may itself have a more usual one.
        words = _usual(words)
    return words


def _usual(words: list[str]) -> list[str]:
    """With the usual name for the program and its subcommand, though options may stand between the two."""
    known, (program, *rest) = programs(), words
    if program in known.with_subcommands:
        rest = split_options(rest, known.usage(program).taking_values, ordered=True).operands
    between, named = words[1 : len(words) - len(rest)], [program, *rest]
    size = next((size for size in (4, 3, 2, 1) if " ".join(named[:size]) in known.same), 0)
    if size:
        named = known.same[" ".join(named[:size])].split() + named[size:] or named
    return [named[0], *between, *named[1:]]


def spelled_operand(program: str, word: str, cwd: str | None) -> str:
    word = word.rstrip(";") or word
    if program in _OPERAND_SPELLINGS:
        word = re.sub(*_OPERAND_SPELLINGS[program], word)
    if program in _CASELESS:
        word = word.lower()
    return programs().operands.get(word) or (word.rstrip("/") if "://" in word else spelled_path(word, cwd))


def spelled_path(path: str, cwd: str | None) -> str:
    path = path.removeprefix("/") if path.startswith("/~") else path
    path = posixpath.normpath(_EVERYTHING_BELOW.sub("", path) or "/") if path else path
    return "." if path == cwd else path.removeprefix(f"{cwd}/") if cwd else path


def spelled_sql(statement: str) -> str:
    statement = statement.strip().lower()
    for pattern, spelling in _SQL_SPELLINGS:
        statement = re.sub(pattern, spelling, statement)
    return statement
