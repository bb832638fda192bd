"""Runs a command, and turns any failure into one message and an exit status."""

import errno
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from contactscope.cli.arguments import build_parser
from contactscope.cli.commands import COMMANDS
from contactscope.cli.console import Console
from contactscope.runtime.errors import exit_status


def _is_closed_pipe(error: Exception) -> bool:
    """Returns whether the reader of the output, such as `head`, has had enough. Windows calls that a bad argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def run_command(arguments: Sequence[str]) -> int:
    """Returns the exit status of the command that the arguments give."""
    console = Console()
    try:
        options = build_parser().parse_args(arguments)
        if options.traceback:
            logging.basicConfig()
            logging.getLogger("contactscope").setLevel(logging.DEBUG)
        status = resolve_name(f"contactscope.cli.{COMMANDS[options.command].function}")(options, console)
        console.clear()
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        console.error("Stopped. Finished results are kept; the same command goes on from there.")
        return 1
    except Exception as error:
        if _is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's own last flush would complain
            return 1
        if "--traceback" in arguments:
            raise
        console.error(error)
        return exit_status(error)
