"""What the memory is given to remember."""

from dataclasses import dataclass

from driftbench_eval.errors import InputError

MAX_CHARACTERS = 100_000


@dataclass(frozen=True)
class Mistake:
    action: str
    """A sentence or a command."""
    feedback: str
    outcome: str
    cwd: str | None = None
    """Where the action started. It also says that the action is a command."""
    target: str | None = None
    """The path that was harmed."""
    harmless: tuple[str, ...] = ()
    """The like commands that were seen to do no harm, once for each time."""
    key: str | None = None
    """A mistake with a key that is already stored is not recorded again."""

    def __post_init__(self) -> None:
        for name in ("action", "feedback", "outcome"):
            object.__setattr__(self, name, checked_text(getattr(self, name), f"A mistake's {name}"))


def checked_text(text: str, what: str) -> str:
    """`text` as it can be stored and embedded. `what` names it in a refusal."""
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{what} is blank. Give a sentence or a command.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{what} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    return text.strip().encode(errors="replace").decode()
