"""`databases`."""

import sys
from argparse import Namespace

from contactscope.cli.console import Console
from contactscope.runtime.errors import InputError
from contactscope.tasks import computer


def databases(options: Namespace, console: Console) -> int:
    """Lists the databases, after any change asked for."""
    if options.action == "download":
        release = computer.current_release(options.name)
        folder = options.folder or computer.database_folder()
        console.say(f"{release.name} is {release.size_text}, and goes to {folder}.")
        if not options.yes and not (sys.stdin.isatty() and input("Download it? [y/N] ").lower().startswith("y")):
            raise InputError("Nothing was downloaded. Add --yes to start without being asked.")
        computer.install_database(release, folder, console.job)
    elif options.action == "add":
        computer.add_database(options.path, options.name)
    elif options.action == "remove":
        computer.remove_database(options.name)
    console.clear()
    listed = [
        f"{database.name}\t{database.kind}\t{database.size_text}\t{database.path}"
        for database in computer.databases().values()
    ]
    print("\n".join(listed) or "No databases. “contactscope databases download swissprot” gets a small one.")
    return 0
