"""Protein contacts and 3D models, on your own computer.

>>> protein = cs.read("trypsin.fasta")
>>> protein = cs.align(protein, database="database.fasta.gz")
>>> protein = cs.predict(protein, "fusion-offline")
>>> cs.evaluate(protein, "1F0T_A.pdb.gz").precision["long"]["L/5"] > 90
True

A protein never changes: each step returns a new one. The code behind a name is imported on its first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contactscope.model.contact_map import ContactMap
    from contactscope.model.record import Record
    from contactscope.reports.comparison import Comparison
    from contactscope.reports.evaluation import Evaluation
    from contactscope.reports.mutations import MutationEffects
    from contactscope.reports.restraints import RestraintCheck
    from contactscope.reports.structure_contacts import StructureContacts
    from contactscope.reports.validation import Validation
    from contactscope.runtime.errors import InputError, ResourceError
    from contactscope.runtime.job import Job
    from contactscope.tasks.compare import compare
    from contactscope.tasks.compute import align, fold, predict
    from contactscope.tasks.copies import with_copies
    from contactscope.tasks.evaluate import evaluate
    from contactscope.tasks.example import example
    from contactscope.tasks.measure import contacts, restraints
    from contactscope.tasks.mutations import mutations, read_mutants
    from contactscope.tasks.read import from_sequence, read, read_all
    from contactscope.tasks.save import save
    from contactscope.tasks.validate import validate
    from contactscope.tasks.write import write

__version__ = "3.0.0"

_MODULES = {
    "read": "tasks.read",
    "read_all": "tasks.read",
    "from_sequence": "tasks.read",
    "with_copies": "tasks.copies",
    "align": "tasks.compute",
    "predict": "tasks.compute",
    "fold": "tasks.compute",
    "evaluate": "tasks.evaluate",
    "compare": "tasks.compare",
    "validate": "tasks.validate",
    "restraints": "tasks.measure",
    "contacts": "tasks.measure",
    "mutations": "tasks.mutations",
    "read_mutants": "tasks.mutations",
    "write": "tasks.write",
    "save": "tasks.save",
    "example": "tasks.example",
    "Record": "model.record",
    "ContactMap": "model.contact_map",
    "Evaluation": "reports.evaluation",
    "Comparison": "reports.comparison",
    "Validation": "reports.validation",
    "RestraintCheck": "reports.restraints",
    "StructureContacts": "reports.structure_contacts",
    "MutationEffects": "reports.mutations",
    "Job": "runtime.job",
    "InputError": "runtime.errors",
    "ResourceError": "runtime.errors",
}
__all__ = [
    "Comparison",
    "ContactMap",
    "Evaluation",
    "InputError",
    "Job",
    "MutationEffects",
    "Record",
    "ResourceError",
    "RestraintCheck",
    "StructureContacts",
    "Validation",
    "align",
    "compare",
    "contacts",
    "evaluate",
    "example",
    "fold",
    "from_sequence",
    "mutations",
    "predict",
    "read",
    "read_all",
    "read_mutants",
    "restraints",
    "save",
    "validate",
    "with_copies",
    "write",
]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'contactscope' has no attribute {name!r}")
    return getattr(import_module(f"contactscope.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
