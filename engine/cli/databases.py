"""`databases`."""

import sys
from argparse import Namespace

from contactscope.cli.console import Console
from contactscope.runtime.errors import InputError
from contactscope.search import databases as registry
from contactscope.search.downloads import current_release


def databases(options: Namespace) -> int:
    """Lists the databases, after any change asked for. Returns the exit status."""
    console = Console()
    if options.action == "download":
        release, folder = current_release(options.name), options.folder or registry.default_folder()
        console.say(f"{release.name} is {release.size_text}, and goes to {folder}.")
        if not options.yes and not (sys.stdin.isatty() and input("Download it? [y/N] ").lower().startswith("y")):
            raise InputError("Nothing was downloaded. Add --yes to start without being asked.")
        registry.install(release, folder, console.job)
    elif options.action == "add":
        registry.add(options.path, options.name)
    elif options.action == "remove":
        registry.remove(options.name)
    listed = [f"{each.name}\t{each.kind}\t{each.size_text}\t{each.path}" for each in registry.databases().values()]
    print("\n".join(listed) or "No databases. “contactscope databases download swissprot” gets a small one.")
    return 0
