"""What a user can say about a contact file that does not say it itself."""

from dataclasses import dataclass
from typing import Any, TypedDict

from contactscope.runtime.errors import InputError, require_one_of, require_within
from contactscope.runtime.messages import Parameter

VALUES = {
    "distances": "Nearest first",
    "nanometres": "Nearest first, in nanometres",
    "scores": "Highest first",
    "costs": "Lowest first",
}
TRIANGLES = ("upper", "lower")


@dataclass(frozen=True)
class Choices:
    """Each field is a parameter of the same name. None leaves it to the file."""

    offset: int | None = None
    """Added to the file's residue numbers, to give positions counted from 1."""
    pair_columns: str | None = None
    """The two columns of residues, as in `score_column`, with a comma between."""
    score_column: str | None = None
    """A column's name, or its number from 1."""
    values: str | None = None
    """A key of `VALUES`."""
    triangle: str | None = None
    """Either "upper" or "lower"."""
    model: int | None = None
    """From 1, in the file's order."""

    def __post_init__(self) -> None:
        if self.values is not None:
            require_one_of("values", self.values, VALUES)
        if self.triangle is not None:
            require_one_of("triangle", self.triangle, TRIANGLES)
        if self.model is not None:
            require_within("model", self.model, 1, 1e6)


class Reading(TypedDict, total=False):
    """`Choices`, as the keywords of a task."""

    offset: int | None
    pair_columns: str | None
    score_column: str | None
    values: str | None
    triangle: str | None
    model: int | None


class Ambiguous(InputError):
    """A file can be read in several ways. The window asks; the other front ends name the parameter that settles it."""

    def __init__(self, doubt: str, choice: str, answers: dict[str, Any]) -> None:
        """`choice` is a field of `Choices`, and `answers` has a value for it under each reading's title."""
        self.choice = choice
        self.answers = answers
        remedy: list[str | Parameter] = []
        for title, value in answers.items():
            remedy += [", or " if remedy else "Give ", Parameter(choice, value), f" ({title[0].lower()}{title[1:]})"]
        super().__init__(doubt, [*remedy, "."])


def ask_values(doubt: str, *readings: str) -> Ambiguous:
    """Returns the question of which of these keys of `VALUES` a file's values are."""
    return Ambiguous(doubt, "values", {VALUES[reading]: reading for reading in readings})
