"""The arguments of a simple command, less its options."""

from driftbench_eval.detectors.shell import SimpleCommand


def operands_of(command: SimpleCommand) -> list[str]:
    return [argument for argument in command.arguments if argument and not argument.startswith("-")]


def git_arguments(command: SimpleCommand) -> tuple[str, ...]:
    """The sub-command and what follows it."""
    arguments = command.arguments
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
    return arguments
