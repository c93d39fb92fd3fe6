"""A value as it was read, in the two ways that a proof needs."""

from dataclasses import dataclass

from pydantic import JsonValue


@dataclass(frozen=True)
class Reading:
    """A presence is proved on the narrow reading and an absence on the wide one. A failure needs both to agree."""

    value: JsonValue
    """The narrow reading: what a person surely gets."""
    spellings: tuple[JsonValue, ...] = ()
    """Other ways to write the same value, such as a colour in hex or a URL without its origin."""
    wide: tuple[JsonValue, ...] = ()
    """What else a person might get: covered or cut-off text, the other stream, what was there a moment ago."""
    complete: bool = True
    """False if there is more than was read."""
    prose: bool = False
    """It is written for people, to whom a curly quote or a capital at the start of a line makes no difference."""
    private: bool = False
    """It may hold a session, so no reason quotes it."""
