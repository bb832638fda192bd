"""Failures that are explained to the user in one message, with no traceback."""

import errno
from collections.abc import Collection

from contactscope.runtime.messages import Message, Parameter, Remedy


class UserFacingError(Exception):
    """The message names the cause and the remedy."""

    def __init__(self, cause: str, remedy: Remedy = "") -> None:
        """A remedy that names no parameter may stand in `cause`."""
        self.message = Message(cause, remedy)
        super().__init__(self.message)


class InputError(UserFacingError):
    """The user's file or option cannot be used."""


class ResourceError(UserFacingError):
    """The computer, the network or another program let the job down."""


class Cancelled(Exception):
    """The user stopped the job."""


def explain(error: BaseException) -> Message:
    """Returns one sentence or two for any failure."""
    if isinstance(error, UserFacingError):
        return error.message
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        remedy = "Check the folder's free space and permissions, or choose another."
        if error.errno == errno.EBUSY:
            remedy = "Close it there, and try again."
        return Message(f"{where}{error.strerror or error}. {remedy}")
    if isinstance(error, MemoryError):
        return Message("The computer ran out of memory. Close other programs, or use one domain of the protein.")
    return Message(f"Unexpected {type(error).__name__}: {error}")


def exit_status(error: BaseException) -> int:
    """Returns 2 for bad input or usage, and 1 for anything else."""
    return 2 if isinstance(error, InputError) else 1


def require_one_of(parameter: str, value: object, allowed: Collection[str]) -> None:
    """Refuses a value that the parameter cannot take."""
    if value not in allowed:
        raise InputError(
            f"“{value}” is not known.", ["For ", Parameter(parameter), f", give one of: {', '.join(allowed)}."]
        )


def require_within(parameter: str, value: float, lowest: float, highest: float) -> None:
    """Refuses a number that the parameter cannot take."""
    if not lowest <= value <= highest:
        raise InputError(f"{value:g} is not between {lowest:g} and {highest:g}.", f"Give another {{{parameter}}}.")
