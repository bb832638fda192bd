"""The one list of commands."""

from typing import NamedTuple


class Command(NamedTuple):
    """What a command does, and the function in this package that does it.

    The function takes the options and the console, and returns the exit status.
    """

    summary: str
    function: str


COMMANDS = {
    "predict": Command("Predict contacts.", "runs:predict"),
    "align": Command("Find homologs and write the alignment.", "runs:align"),
    "fold": Command("Predict contacts, or read them, and fold five models.", "runs:fold"),
    "mutations": Command("Rank every substitution by how well it is tolerated.", "runs:mutations"),
    "evaluate": Command("Judge contacts or a model against a native structure.", "evaluate:evaluate"),
    "compare": Command("Compare methods over many targets, with tables, tests and figures.", "compare:compare"),
    "validate": Command("Check structures against the predicted distances, and rank them.", "validate:validate"),
    "restraints": Command("Judge cross-links or NMR restraints against a structure.", "measure:restraints"),
    "contacts": Command("List the contacts of a structure or an ensemble.", "measure:contacts"),
    "convert": Command("Write a prediction, the consensus of several, or a model in another form.", "convert:convert"),
    "databases": Command("List, download, add or remove databases.", "databases:databases"),
    "example": Command("Copy the example's files to a folder.", "example:example"),
    "doctor": Command("Show the versions, devices, databases and programs found.", "doctor:doctor"),
}
