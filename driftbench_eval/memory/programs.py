"""The tables of `programs.toml`."""

from functools import cache
from importlib.resources import files

import msgspec


class Usage(msgspec.Struct, frozen=True):
    """A row of [commands]. The file explains these fields, and those of `Programs`."""

    says: str = ""
    options: str = ""
    valued: str = ""
    minor: str = ""
    anywhere: bool = False
    narrows: bool = False
    nested: bool = False

    @property
    def long_names(self) -> dict[str, str]:
        return dict(pair.split("=") for pair in self.options.split())

    @property
    def taking_values(self) -> str:
        """The options of `valued`, in both spellings."""
        valued = self.valued.split()
        return " ".join([*valued, *(short for short, long in self.long_names.items() if long in valued)])


class Programs(msgspec.Struct, frozen=True):
    looking: frozenset[str]
    ignored: frozenset[str]
    looking_subcommands: frozenset[str]
    subjects: frozenset[str]
    deleting: frozenset[str]
    changing: frozenset[str]
    setting: frozenset[str]
    with_subcommands: frozenset[str]
    verbs: frozenset[str]
    rehearsing: frozenset[str]
    restraining: frozenset[str]
    aggravating: frozenset[str]
    cosmetic: frozenset[str]
    confirming: frozenset[str]
    incidental: frozenset[str]
    same: dict[str, str]
    operands: dict[str, str]
    commands: dict[str, Usage]
    meanings: dict[str, str]

    def knows(self, program: str) -> bool:
        return any(program in table for table in (self.looking, self.with_subcommands, self.same, self.commands))

    def usage(self, program: str, subcommand: str = "") -> Usage:
        """What is known of a program, with what its subcommand adds."""
        general = self.commands.get(program, Usage(program))
        if (special := self.commands.get(f"{program} {subcommand}")) is None:
            return general
        return msgspec.structs.replace(
            special,
            options=f"{general.options} {special.options}",
            valued=f"{general.valued} {special.valued}",
            minor=f"{general.minor} {special.minor}",
            nested=general.nested,
        )


@cache
def programs() -> Programs:
    tables = msgspec.toml.decode((files(__package__) / "programs.toml").read_bytes())
    listed = {name: table.split() if isinstance(table, str) else table for name, table in tables.items()}
    return msgspec.convert(listed, Programs)
