"""Runs a command, and turns any failure into one message and an exit status."""

import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from contactscope.cli.arguments import build_parser
from contactscope.cli.console import Console
from contactscope.runtime.errors import exit_status, explain

_BATCH_COMMANDS = ("predict", "align", "fold")


def run_command(arguments: Sequence[str]) -> int:
    """Returns the exit status of the command that the arguments give."""
    try:
        options = build_parser().parse_args(arguments)
        if options.traceback:
            logging.basicConfig()
            logging.getLogger("contactscope").setLevel(logging.DEBUG)
        handler = "batch:run_batch" if options.command in _BATCH_COMMANDS else f"{options.command}:{options.command}"
        status = resolve_name(f"contactscope.cli.{handler}")(options)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's own last flush would complain
        return 1
    except KeyboardInterrupt:
        Console().error("Stopped. Finished results are kept; the same command goes on from there.")
        return 1
    except Exception as error:
        if "--traceback" in arguments:
            raise
        Console().error(explain(error))
        return exit_status(error)
