"""Runs a command, and turns any failure into one message and an exit status."""

import logging
from collections.abc import Sequence
from pkgutil import resolve_name

from engine.cli.arguments import build_parser
from engine.cli.console import Console
from engine.runtime.errors import exit_status, explain

_HANDLERS = {**dict.fromkeys(["predict", "align", "fold"], "batch:run_batch"), "evaluate": "evaluate:evaluate"}


def run_command(arguments: Sequence[str]) -> int:
    try:
        options = build_parser().parse_args(arguments)
        if options.traceback:
            logging.basicConfig()
            logging.getLogger("engine").setLevel(logging.DEBUG)
        return resolve_name("engine.cli." + _HANDLERS.get(options.command, f"tools:{options.command}"))(options)
    except KeyboardInterrupt:
        Console().error("Stopped. Finished results are kept; the same command goes on from there.")
        return 1
    except Exception as error:
        if "--traceback" in arguments:
            raise
        Console().error(explain(error))
        return exit_status(error)
