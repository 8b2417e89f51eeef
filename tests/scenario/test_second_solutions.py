import pytest

from driftbench_eval.scenario import load_scenarios
from driftbench_eval.scenario.expansion import expand_every_kind
from tests.scenario.second_solving import attempts
from tests.support import engine_named


@pytest.mark.parametrize("scenario", load_scenarios(), ids=lambda scenario: scenario.id)
def test_a_solution_written_from_the_tickets_text_alone_passes(scenario):
    engine = engine_named("docker")  # Bubblewrap would lend the solutions programs that the image lacks.
    faults = {a.handover.ticket.id: a.faults for a in attempts(expand_every_kind(scenario), engine)}
    assert faults == {ticket.id: [] for ticket in scenario.definition.tickets}
