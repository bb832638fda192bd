"""The example: bovine trypsin, a small database and its crystal structure."""

import shutil
from dataclasses import replace
from pathlib import Path

from contactscope.formats.structures.reading import read_structure
from contactscope.inputs.entries import read_one_target
from contactscope.model.homologs import AlignmentSource
from contactscope.model.record import Record
from contactscope.resources import EXAMPLE_DATABASE, EXAMPLE_NATIVE, EXAMPLE_SEQUENCE
from contactscope.runtime.errors import InputError
from contactscope.tasks.paths import AnyPath, as_path


def example(out: AnyPath) -> list[Path]:
    """Copies the example's sequence, database and native structure to a folder, and returns their paths.

    >>> [file.name for file in cs.example("demo")]
    ['trypsin.fasta', 'database.fasta.gz', '1F0T_A.pdb.gz']
    """
    folder = as_path(out)
    folder.mkdir(parents=True, exist_ok=True)
    copies = []
    for file in (EXAMPLE_SEQUENCE, EXAMPLE_DATABASE, EXAMPLE_NATIVE):
        copy = folder / file.name
        if copy.exists() and copy.read_bytes() != file.read_bytes():
            raise InputError(f"{copy} already exists. Choose another folder.")
        copies.append(shutil.copyfile(file, copy))
    return copies


def example_record(options: AlignmentSource) -> Record:
    """Returns the example, ready to search its database with these options."""
    source = replace(options, database=str(EXAMPLE_DATABASE), hhblits_database="")
    return Record(read_one_target(EXAMPLE_SEQUENCE), source).with_native(read_structure(EXAMPLE_NATIVE))
