"""Gathers what is said about hundreds of files into a few notes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from contactscope.model.contact_choices import Ambiguous
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.messages import Message, Parameter


class Question(NamedTuple):
    """How to read a folder's contact files, which can be read in several ways."""

    doubt: str
    answers: dict[str, str]
    """The `reading` that each answer stands for, by its title."""

    def as_note(self) -> Message:
        """Returns the doubt, with the parameter that settles it."""
        remedy: list[str | Parameter] = []
        for title, reading in self.answers.items():
            remedy += [", or " if remedy else "Give ", Parameter("reading", reading), f" ({title.lower()})"]
        return Message(self.doubt, [*remedy, "."])


class Remarks:
    """Notes that differ only in their numbers and their file are one note."""

    def __init__(self) -> None:
        self._notes: dict[tuple[str, str], tuple[str, dict[str, None]]] = {}
        self._doubts: dict[tuple[str, str, tuple[str, ...]], list[Ambiguous]] = {}
        self.needs_sequences = False

    def _add(self, source: str, target: str, text: str) -> None:
        cause = text.cause if isinstance(text, Message) else text
        sentence = re.sub(r"^\S+: ", "", cause)
        likeness = re.sub(r"\S*[\d/\\]\S*", "", sentence)
        _, targets = self._notes.setdefault((source, likeness), (sentence, {}))
        targets[target] = None

    def job_for(self, source: str, target: str, job: Job) -> Job:
        """Returns a job whose notes are kept here. `source` is a folder's name, or empty for the natives."""
        return replace(job, on_note=partial(self._add, source, target))

    def add_error(self, source: str, error: InputError) -> None:
        """Keeps what the user could settle of the error in one of a folder's contact files."""
        if isinstance(error, Ambiguous):
            self._doubts.setdefault((source, error.choice, tuple(error.answers)), []).append(error)
        self.needs_sequences |= "sequence" in error.message.parameters

    def notes(self) -> list[str]:
        """Returns each note once, with the first target that it is about and the count of the others."""
        notes = []
        for (source, _), (sentence, targets) in self._notes.items():
            first, *others = targets
            about = f"{first}, and likewise {len(others):,} more" if others else first
            notes.append(f"{source}, {about}: {sentence}" if source else f"{about}: {sentence}")
        return notes

    def questions(self, file_counts: dict[str, int]) -> Sequence[Question]:
        """Returns the doubts that half of a folder's files share. An answer would misread the rest of another's."""
        questions = []
        for (source, choice, _), errors in self._doubts.items():
            if 2 * len(errors) >= file_counts[source]:
                option = choice.replace("_", "-")
                answers = {title: f"{source}:{option}={value}" for title, value in errors[0].answers.items()}
                questions.append(Question(errors[0].message.cause, answers))
        return questions
