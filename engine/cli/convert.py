"""`convert`."""

from argparse import Namespace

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
