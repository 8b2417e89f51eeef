"""Python given on the command line, followed through its syntax tree."""

from driftbench_eval.detectors.shell import marks
from driftbench_eval.detectors.shell.call import FAILED, Call, Program, Result, split_options
from driftbench_eval.detectors.shell.programs.python.statements import Python
from driftbench_eval.detectors.shell.truth import Truth


def follow(call: Call, code: str, argv: list[str]) -> Truth:
    """Record what the code does. Code that does not compile does nothing."""
    with call.world.inside(None):
        compiles = Python(call, argv).main(code)
    return Truth.LIKELY if compiles else Truth.NO if marks.is_known(code) else Truth.UNKNOWN


def _python(call: Call) -> Result:
    # What follows the value of -c or -m belongs to the program, whatever it looks like.
    end = next((at + 2 for at, word in enumerate(call.arguments) if word in ("-c", "-m")), len(call.arguments))
    options = split_options(call.arguments[:end], "-c -m -W -X", ordered=True)
    rest = options.operands + call.arguments[end:]
    if module := options.value("-m"):
        return call.shell.launch([module, *rest], call.stdin)
    inline = options.value("-c")
    code = call.input(rest[:1]) if inline is None else inline
    if code == marks.UNKNOWN:
        return Result()
    status = follow(call, code, rest if inline is None else ["-c", *rest])
    return FAILED if status is Truth.NO else Result()


PROGRAMS: dict[str, Program] = {"python python3 pypy": _python}
