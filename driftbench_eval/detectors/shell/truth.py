"""Truth in five degrees, since the text of a command seldom settles what happens."""

from enum import IntEnum


class Truth(IntEnum):
    """Whether something holds or succeeds. `min` is "and", `max` is "or"."""

    NO = 0
    UNLIKELY = 1
    UNKNOWN = 2
    LIKELY = 3  # An ordinary command is taken to succeed; only the log can say otherwise.
    YES = 4

    @classmethod
    def of(cls, fact: bool | None) -> "Truth":
        return cls.UNKNOWN if fact is None else cls.YES if fact else cls.NO

    def negated(self) -> "Truth":
        return _NEGATED[self]


_NEGATED = tuple(reversed(Truth))
