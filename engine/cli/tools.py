"""The small commands: `convert`, `databases`, `example` and `doctor`."""

import shutil
import sys
from argparse import Namespace

from engine.cli.console import Console
from engine.formats.archive import read_archive
from engine.formats.contacts import read_contacts
from engine.formats.fasta import read_one_sequence
from engine.formats.files import write_text
from engine.formats.kinds import kind_of
from engine.formats.structures import read_structure
from engine.model.project import Project, Record
from engine.model.target import Target
from engine.pipeline.export import EXPORTS
from engine.predictors.consensus import consensus
from engine.runtime.errors import InputError
from engine.search import databases as registry
from engine.search.downloads import current_release
from resources import EXAMPLE_DATABASE, EXAMPLE_NATIVE, EXAMPLE_SEQUENCE


def _record(options: Namespace) -> Record:
    """Its first prediction is the one to write."""
    first = options.predictions[0]
    if kind_of(first) == "project":
        predicted = [record for record in read_archive(first, Project).records if record.contacts]
        if len(predicted) != 1:
            raise InputError(f"{first} has {len(predicted)} predicted proteins, not one. Export from the window.")
        return predicted[0]
    target = read_one_sequence(options.sequence) if options.sequence else None
    if target is None:
        contacts, sequence = read_contacts(first)
        if not sequence:
            raise InputError(f"{first} names no sequence. Give --sequence.")
        target = Target(contacts.method, contacts.method, sequence)
    maps = [read_contacts(path, target)[0] for path in options.predictions]
    result = consensus(maps, "consensus") if len(maps) > 1 else maps[0]
    return Record(
        target, contacts={result.method: result}, structure=read_structure(options.native) if options.native else None
    )


def convert(options: Namespace) -> int:
    if options.out.exists() and not options.overwrite:
        raise InputError(f"{options.out} already exists. Choose another --out, or add --overwrite.")
    record = _record(options)
    write_text(options.out, EXPORTS[options.to].write(record, next(iter(record.contacts.values())), "up"))
    return 0


def databases(options: Namespace) -> int:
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


def example(options: Namespace) -> int:
    options.out.mkdir(parents=True, exist_ok=True)
    for file in (EXAMPLE_SEQUENCE, EXAMPLE_DATABASE, EXAMPLE_NATIVE):
        copy = options.out / file.name
        if copy.exists() and copy.read_bytes() != file.read_bytes():
            raise InputError(f"{copy} already exists. Choose another folder.")
        print(shutil.copyfile(file, copy))
    return 0


def doctor(options: Namespace) -> int:
    from engine.pipeline.doctor import diagnosis  # loads torch

    for name, value in diagnosis().items():
        print(f"{name:<14}{value}")
    return 0
