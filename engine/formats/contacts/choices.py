"""What a user can say about a contact file that does not say it itself."""

from dataclasses import dataclass
from typing import Any

from contactscope.runtime.errors import InputError

VALUES = {
    "distances": "Nearest first",
    "nanometres": "Nearest first, in nanometres",
    "scores": "Highest first",
    "costs": "Lowest first",
}


@dataclass(frozen=True)
class Choices:
    """Each field is an option of the same name. None leaves it to the file."""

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


class Ambiguous(InputError):
    """A file can be read in several ways. The window asks, and a command names the option that settles it."""

    def __init__(self, doubt: str, choice: str, answers: dict[str, Any]) -> None:
        """`choice` is a field of `Choices`, and `answers` has a value for it under each reading's title."""
        self.doubt, self.choice, self.answers = doubt, choice, answers
        option = "--" + choice.replace("_", "-")
        readings = ", or ".join(f"{option} {value} ({title[0].lower()}{title[1:]})" for title, value in answers.items())
        super().__init__(f"{doubt} Give {readings}.")


def ask_values(doubt: str, *readings: str) -> Ambiguous:
    """Returns the question of which of these keys of `VALUES` a file's values are."""
    return Ambiguous(doubt, "values", {VALUES[reading]: reading for reading in readings})
