"""Failures that are explained to the user in one message, with no traceback."""


class UserFacingError(Exception):
    """The message names the cause and the remedy."""


class InputError(UserFacingError):
    """The user's file or option cannot be used."""


class ResourceError(UserFacingError):
    """The computer, the network or another program let the job down."""


class Cancelled(Exception):
    """The user stopped the job."""


def explain(error: BaseException) -> str:
    """Returns one sentence or two for any failure."""
    if isinstance(error, UserFacingError):
        return str(error)
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror or error}. Check the folder's free space and permissions, or choose another."
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or use one domain of the protein."
    return f"Unexpected {type(error).__name__}: {error}"


def exit_status(error: BaseException) -> int:
    """Returns 2 for bad input or usage, and 1 for anything else."""
    return 2 if isinstance(error, InputError) else 1
