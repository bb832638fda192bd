"""Errors in the window's own words."""

from contactscope.runtime.errors import explain

_REMEDIES = {
    "sequence": "Open the protein that it was made for first, and then this file.",
    "overwrite": "Predict it again.",
    "method": "Try again when online, or choose the method fusion-offline.",
    "out": "Open it by itself.",
}
"""What to do in the window, in place of giving a task's parameter."""


def in_window_words(error: BaseException) -> str:
    """Returns why something failed, without the parameters of a task, which the window does not have."""
    message = explain(error)
    if not message.parameters:
        return message
    return f"{message.cause} {_REMEDIES.get(message.parameters[0], '')}".strip()
