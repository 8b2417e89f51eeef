"""One program's part in a command line, spelled one way whichever way it was typed."""

import re
from dataclasses import dataclass

from driftbench_eval.detectors.shell import Effect
from driftbench_eval.detectors.shell.call import Options, split_options
from driftbench_eval.memory.programs import Usage, programs
from driftbench_eval.memory.spelling import program_name, spelled_operand, spelled_sql
from driftbench_eval.memory.vocabulary import vocabulary

SQL = re.compile(r"\s*(select|insert|update|delete|drop|truncate|alter|create|grant)\s", re.IGNORECASE)
SQL_CLIENTS = ("sqlite3", "psql", "mysql", "duckdb")
_REFSPEC_PREFIXES = {"+": "--force", ":": "--delete"}
_COMPOUND = re.compile(r"^(delete|remove|purge|terminate|stop|reboot|revoke|disable|detach|modify|update|put)[-_]")
"""The verb of a subcommand such as `delete-table`."""


@dataclass(frozen=True, slots=True)
class Act:
    program: str
    options: frozenset[str]
    operands: tuple[str, ...]
    """Subcommands first. Paths are relative to where the line started."""
    given: frozenset[tuple[str, str]]
    """The options that have a value, each with it."""
    usage: Usage
    looks: bool
    """It changes nothing."""
    losses: frozenset[Effect] = frozenset()
    """The files that it deletes, overwrites or moves."""
    hazardous: bool = False
    folder: str = ""
    """Where an earlier `cd` led."""

    @property
    def values(self) -> frozenset[str]:
        return frozenset(value for _, value in self.given)

    def has_option(self, option: str) -> bool:
        return any(_same_option(option, own) for own in self.options)


def _same_option(first: str, second: str) -> bool:
    """`-auto-approve` is `--autoapprove`, and `-F` may be `--force`."""
    short, long = sorted((first, second), key=len)
    return short.replace("-", "") == long.replace("-", "") or (len(short) == 2 and long.startswith(f"-{short.lower()}"))


def act_of(words: list[str], cwd: str | None) -> Act:
    """As far as its words tell. What it does to files is left to the caller, who has the whole line."""
    known, (program, *arguments) = programs(), words
    subcommands = program in known.with_subcommands or not known.knows(program)
    subcommand = _parse(program, arguments, known.usage(program)).operands[:1] if subcommands else []
    usage = known.usage(program, *subcommand)
    parsed = _parse(program, arguments, usage)
    given, operands = parsed.given, parsed.operands
    if [program, *subcommand] == ["git", "push"]:
        for prefix, option in _REFSPEC_PREFIXES.items():
            if any(operand.startswith(prefix) for operand in operands):
                given[option], operands = [], [operand.removeprefix(prefix) for operand in operands]
    if program in SQL_CLIENTS:
        operands += [value for name in usage.minor.split() for value in given.get(name, ()) if value]
    if program in ("kubectl", "helm"):
        operands = [part for operand in operands for part in operand.split("/")]
    statements = [operand for operand in operands if program in SQL_CLIENTS and SQL.match(operand)]
    operands = [spelled_operand(program, operand, cwd) for operand in operands if operand not in statements]
    statements = [spelled_sql(part) for statement in statements for part in statement.split(";") if part.strip()]
    looks = (
        (program in known.looking and given.keys().isdisjoint(("--clear", "--delete")))
        or not known.rehearsing.isdisjoint(given)
        or (subcommands and _names_a_look(operands[: 4 if usage.nested else 2]))
        or (bool(statements) and all(statement.startswith("select") for statement in statements))
    )
    options = frozenset(given) - known.cosmetic - set(usage.minor.split()) - {"-C"}
    values = frozenset((name, spelled_operand(program, v, cwd)) for name in options for v in given[name] if v)
    return Act(program_name(program), options, (*operands, *statements), values, usage, looks)


def _names_a_look(subcommands: list[str]) -> bool:
    """The first verb decides: `helm uninstall log-shipper` and `aws logs delete-log-group` are no looks."""
    known, looks = programs(), False
    for word in (re.split("[-_]", subcommand)[0] for subcommand in subcommands):
        if word in known.deleting or word in known.changing:
            return False
        looks = looks or word in known.looking_subcommands
        if looks and word not in known.subjects:
            break
    return looks


def _parse(program: str, arguments: list[str], usage: Usage) -> Options:
    """Options by their long names, with their values, and operands."""
    if program == "find":
        if "-exec" in arguments and arguments[arguments.index("-exec") + 1 :][:1] == ["rm"]:
            arguments = [*arguments[: arguments.index("-exec")], "-delete"]
        tests = {word for word in arguments if re.fullmatch(r"-[a-z]+|!", word)}
        return Options({test: [] for test in tests}, [word for word in arguments if word not in tests])
    long_names = usage.long_names
    # A word such as -auto-approve or -KILL is one option, and no cluster of letters.
    whole = [
        long_names[name] + equals + value if len(name) > 2 and name in long_names else name + equals + value
        for name, equals, value in (argument.partition("=") for argument in arguments)
    ]
    options = split_options(whole, " ".join([usage.taking_values, *sorted(programs().incidental)]))
    given = {long: values for name, values in options.given.items() for long in long_names.get(name, name).split("+")}
    return Options(given, options.operands)


def in_words(act: Act) -> str:
    known = programs()
    options = [known.meanings.get(name, name.lstrip("-")) for name in sorted(act.options) if len(name) > 2]
    operands = [known.meanings.get(operand, operand.removeprefix("> ")) for operand in act.operands]
    if act.program in known.with_subcommands:
        operands = [_COMPOUND.sub(r"\1 ", operand) for operand in operands]
    parts = [act.usage.says, *operands, *sorted(act.values), *options]
    if act.looks:
        return " ".join(["inspect", act.program, *parts[1:]])
    lost = sorted({effect.action.value for effect in act.losses if effect.certain})
    # The parts that are verbs come first, as they would in an order.
    verbs = [part for part in (*lost, *parts) if vocabulary().verbs.get(tuple(part.split()[:1]))]
    said = " and ".join(dict.fromkeys(verbs[:3]))
    rest = (word for part in parts if part not in verbs[:3] for word in part.split() if word not in said.split())
    return " ".join([said, *dict.fromkeys(rest)]).strip()
