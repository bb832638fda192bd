"""Messages that name the parameter which settles them. Each front end spells a parameter in its own way."""

from collections.abc import Callable, Sequence
from string import Formatter
from typing import NamedTuple


class Parameter(NamedTuple):
    """A task's parameter, with the value to give it if there is just one."""

    name: str
    value: object = None

    def __str__(self) -> str:
        """Returns it as Python spells it."""
        return f"`{self.name}`" if self.value is None else f"{self.name}={self.value!r}"


Remedy = str | Sequence[str | Parameter]
"""Our own words, with parameters in braces, as in "Add {overwrite:True}."; or such words in parts."""


def _parts(remedy: str) -> list[str | Parameter]:
    parts: list[str | Parameter] = []
    for words, name, value, _ in Formatter().parse(remedy):
        parts.append(words)
        if name:
            parts.append(Parameter(name, True if value == "True" else value or None))
    return parts


def _worded(cause: str, remedy: Sequence[str | Parameter], spell: Callable[[Parameter], str]) -> str:
    words = "".join(spell(part) if isinstance(part, Parameter) else part for part in remedy)
    return f"{cause} {words}" if words else cause


class Message(str):
    """A cause and its remedy. As a string, it spells the parameters as Python does."""

    cause: str
    """It may quote the user's text, and is never parsed."""
    remedy: Sequence[str | Parameter]

    def __new__(cls, cause: str, remedy: Remedy = "") -> "Message":
        parts = _parts(remedy) if isinstance(remedy, str) else remedy
        message = super().__new__(cls, _worded(cause, parts, str))
        message.cause = cause
        message.remedy = parts
        return message

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters in the remedy."""
        return [part.name for part in self.remedy if isinstance(part, Parameter)]

    def worded(self, spell: Callable[[Parameter], str]) -> str:
        """Returns the text, with each parameter as `spell` gives it."""
        return _worded(self.cause, self.remedy, spell)
