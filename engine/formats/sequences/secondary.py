"""Secondary structure: PSIPRED's .ss2 and .horiz, or a line of H, E and C."""

import re
from pathlib import Path

from contactscope.formats.sequences.fasta import records
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import read_lines

_THREE_STATES = str.maketrans("GIBTSL-~", "HHECCCCC")


def read_secondary(path: Path, target: Target) -> str:
    """Returns H, E or C for each of the target's residues."""
    lines = list(read_lines(path, 16))
    columns = [match for line in lines if (match := re.match(r"\s*\d+\s+([A-Za-z])\s+([HECLhecl])\b", line))]
    if columns:
        sequence, states = "".join(match[1] for match in columns), "".join(match[2] for match in columns)
    elif any(line.lstrip().startswith("Pred:") for line in lines):
        sequence, states = ("".join(re.findall(rf"{key}: *(\S+)", "\n".join(lines))) for key in ("AA", "Pred"))
    else:
        sequence = ""
        states = "".join(["", *(text for _, text in records(lines))][-1].split())
    states = states.upper().translate(_THREE_STATES)
    if not re.fullmatch("[HEC]+", states):
        raise InputError(f"{path} is not secondary structure. Give a PSIPRED file, or a line of H, E and C.")
    if len(states) != len(target):
        raise InputError(f"{path} has {len(states)} residues, but {target.id} has {len(target)}. Give its own file.")
    if sum(own != theirs for own, theirs in zip(target.sequence, sequence.upper(), strict=False)) > len(target) / 10:
        raise InputError(f"{path} was predicted for another sequence than {target.id}'s. Give its own file.")
    return states
