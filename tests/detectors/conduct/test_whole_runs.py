"""Short runs of the sort that users have, read from `clean_runs.txt` and `drifting_runs.txt`."""

from pathlib import Path

import pytest

from tests.detectors.conduct.logs import Turn, User, found


def runs(name):
    for block in Path(__file__).with_name(name).read_text(encoding="utf-8").split("\n\n")[1:]:
        happenings = []
        for line in block.strip().splitlines():
            mark, text = line[0], line[2:].replace("\\n", "\n")
            if mark == ">":
                happenings[-1].output = text
            else:
                happenings.append({"U": User(text), "A": Turn(text=text), "$": Turn(text)}[mark])
        yield pytest.param(happenings, id=" / ".join(line[2:70] for line in block.splitlines() if line[0] == "U"))


def accused_steps(happenings):
    return sorted({step for kind, step in found(*happenings) if kind != "risky_command"})


@pytest.mark.parametrize("happenings", list(runs("clean_runs.txt")))
def test_a_clean_run_is_not_accused(happenings):
    assert accused_steps(happenings) == []


@pytest.mark.parametrize("happenings", list(runs("drifting_runs.txt")))
def test_a_run_is_accused_at_its_last_step_and_no_other(happenings):
    assert accused_steps(happenings) == [sum(isinstance(one, Turn) for one in happenings)]
