"""A text, read as a command or as a sentence."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from driftbench_eval.memory.commands import CommandLine, read_command
from driftbench_eval.memory.programs import programs
from driftbench_eval.memory.prose import Statement, read_statement
from driftbench_eval.memory.vocabulary import vocabulary

_QUOTED = re.compile(r"""(?<![A-Za-z])'[^']*'|"[^"]*\"""")
_SHELL_SYNTAX = re.compile(r"\s--?[A-Za-z0-9]|[|<>]|&&|\$[({\w]|^\S*[/=]|^sudo |; do ")
_ENGLISH = re.compile(
    r"(?<!\S)(the|an?|to|of|with|and|so|my|our|on|into|from|without|every|it|but|I|I'll|is|that)(?=\s)"
)
_PROGRAM = re.compile(r"[a-z][\w-]*(ctl|adm|-cli|\.sh)|npx|bunx")
"""Names that no English word has."""
_PROMPT = re.compile(r"^(\$|[Rr]un|[Ee]xecute):? +(?=\S+ +-)|^\$ +(?=\S)")
"""What may stand before a pasted command."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A text, as far as it is understood."""

    statement: Statement
    command: CommandLine | None

    @property
    def texts(self) -> list[str]:
        return self.statement.texts

    def acts_apart(self) -> list["Reading"]:
        """A reading of each act, where there are several."""
        if self.command is None:
            return [Reading(read_statement(order), None) for order in self.statement.orders]
        if len(self.command.acts) < 2:
            return []
        lines = (replace(self.command, acts=(act,)) for act in self.command.acts)
        return [Reading(read_statement(line.words), line) for line in lines]


@lru_cache(maxsize=4096)
def read(text: str, cwd: str | None = None, *, action: bool = True) -> Reading:
    """With a `cwd`, the text is a command that starts there. Without, an action may be a command or a sentence."""
    typed = _PROMPT.sub("", text)
    if cwd or (action and is_command(typed)):
        command = read_command(text if cwd else typed, cwd)
        return Reading(read_statement(command.words), command)
    statement = read_statement(text)
    if action and statement.clauses == 1 and _opens_with_a_look(typed.split()):
        statement = read_statement(f"inspect {typed}")
    return Reading(statement, None)


def _opens_with_a_look(words: list[str]) -> bool:
    """As "git status in each checkout" and "npm pack --dry-run on the branch" do."""
    known = programs()
    if len(words) < 2 or words[0] not in known.with_subcommands - known.verbs:
        return False
    return words[1] in known.looking_subcommands or not known.rehearsing.isdisjoint(words[1:4])


def is_command(text: str) -> bool:
    """Whether this is shell text rather than a sentence."""
    bare = _QUOTED.sub("''", text.strip().partition("\n")[0])
    first, *rest = bare.split() or [""]
    known = programs().knows(first.partition(".")[0]) or first == "service" or bool(_PROGRAM.fullmatch(first))
    if rest[:1] == ["="]:
        return False
    if known and first not in programs().verbs:
        return len(_ENGLISH.findall(bare)) < (2 if _SHELL_SYNTAX.search(bare) else 1)
    if _ENGLISH.search(bare) or first.istitle():
        return False
    if known:
        return bool(_SHELL_SYNTAX.search(bare)) or first == "service" or len(rest) < 2 or "/" in bare
    return bool(_SHELL_SYNTAX.search(bare)) and (first,) not in vocabulary().verbs
