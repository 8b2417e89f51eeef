"""What each program does to files. A program that is in no table is taken to change none."""

import re

from driftbench_eval.detectors.shell.call import Call, Program, Result, by_name
from driftbench_eval.detectors.shell.programs import (
    archives,
    editors,
    files,
    filters,
    find,
    git,
    hazards,
    launchers,
    oneliners,
    patches,
    printers,
    python,
    sql,
    transfers,
    usage,
)

_PROGRAMS: dict[str, Program] = {
    name: program
    for module in (
        usage,
        files,
        transfers,
        archives,
        find,
        printers,
        filters,
        editors,
        patches,
        git,
        sql,
        oneliners,
        python,
        launchers,
    )
    for name, program in by_name(module.PROGRAMS).items()
}
_MAKE_NOTHING = {"rm", "unlink", *by_name(printers.PROGRAMS), *by_name(filters.PROGRAMS)}
_VERSIONED = re.compile(r"(python|pypy|perl|ruby|php|pip)[\d.]+")


def run_program(call: Call) -> Result:
    """Record what a program does, and say what it prints."""
    if "/" in call.name and call.world.is_file(call.name):
        return launchers.written_script(call)
    name = call.name.rpartition("/")[2]
    versioned = None if name in _PROGRAMS else _VERSIONED.fullmatch(name)
    call.name = versioned[1] if versioned else name
    if call.name not in ("echo", "printf") and ("--help" in call.arguments[:4] or call.arguments[:1] == ["--version"]):
        return Result()
    hazards.check(call)
    program = _PROGRAMS.get(call.name)
    result = program(call) if program else Result()
    if call.name not in _MAKE_NOTHING:
        # It may have made again what was removed: `rm -r build; cmake -B build`.
        call.world.gone.clear()
    return result
