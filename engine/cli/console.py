"""Progress and messages on standard error, with parameters spelled as options."""

from contactscope.runtime.errors import explain
from contactscope.runtime.job import Job
from contactscope.runtime.messages import Message, Parameter
from contactscope.tasks.progress import Printer


def _as_option(parameter: Parameter) -> str:
    option = "--" + parameter.name.replace("_", "-")
    return option if parameter.value is None or parameter.value is True else f"{option} {parameter.value}"


def _with_options(text: str) -> str:
    return text.worded(_as_option) if isinstance(text, Message) else text


class Console(Printer):
    """What a command prints beside its output."""

    def say(self, text: str) -> None:
        super().say(_with_options(text))

    def job_for(self, subject: str) -> Job:
        """Returns the job, whose lines from now on begin with this subject."""
        self.set_subject(subject)
        return self.job

    def error(self, failure: BaseException | str, subject: str = "") -> None:
        """Prints why something failed."""
        text = failure if isinstance(failure, str) else _with_options(explain(failure))
        self.print(f"contactscope: {subject}: {text}" if subject else f"contactscope: {text}")
