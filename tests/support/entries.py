"""Entries of the public databases, and result archives, all of the small protein."""

import json
import zipfile

from contactscope.formats.alignments.reading import format_a3m
from tests.support import servers
from tests.support.samples import SMALL, as_mmcif, atom_lines, planted_alignment, planted_errors

ISOFORM = SMALL.sequence[:40]
_OBSOLETE = "_pdbx_database_PDB_obs_spr.id OBSLTE\n_pdbx_database_PDB_obs_spr.pdb_id 1ABC\n"


def _mmcif(residues, b_factor=20.0, more=""):
    first, *others = as_mmcif(atom_lines(residues, first=1, b_factor=b_factor))
    return "\n".join([first, more, *others, ""])


def databases(refused=()):
    return servers.protein_databases(
        sequences={
            "P00760": SMALL.sequence,
            "P00760-2": ISOFORM,
            "Q00015": ["P00760"],
            "P29358": ["P68250", "P68251"],
            "P00001": [],
        },
        structures={"1ABC": _mmcif(range(10, 66)), "1OLD": _mmcif(range(10, 66), more=_OBSOLETE)},
        models={
            "AF-P00760-F1": {
                "cifUrl": _mmcif(range(10, 66), 88),
                "paeDocUrl": json.dumps([{"predicted_aligned_error": planted_errors(56).tolist()}]),
                "msaUrl": format_a3m(planted_alignment()),
            },
            "AF-P00760-2-F1": {"cifUrl": _mmcif(range(10, 50), 55)},
        },
        refused=refused,
    )


def zipped(folder, path, inside=""):
    """The folder's files as a zip, under the folder `inside`, with the twins that macOS adds."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(file for file in folder.rglob("*") if file.is_file()):
            name = inside + file.relative_to(folder).as_posix()
            archive.write(file, name)
            archive.writestr(f"__MACOSX/{inside}._{file.name}", b"\0\5\x16\7")
    return path
