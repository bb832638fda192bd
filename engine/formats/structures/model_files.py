"""Writes models: as PDB, as ModelCIF, for molecular replacement, and their expected errors as JSON."""

import json
import string
import textwrap
from collections.abc import Iterator, Sequence

import gemmi
import numpy as np

from contactscope.formats.structures.model_atoms import (
    annotate,
    model_chain,
    model_label,
    model_structure,
    residue_id,
    residue_name,
)
from contactscope.formats.structures.syntax import MODEL_TITLE
from contactscope.model.residue_search import describe_residues
from contactscope.model.structure import LARGEST_ERROR, Model
from contactscope.model.target import Target, runs
from contactscope.runtime.errors import InputError

_LEAST_CONFIDENCE = 65  # out of 100, for a residue of a search model
_SHORTEST_PIECE = 5  # residues that are kept together
_SMALLEST_DOMAIN = 20  # residues
_REMARK_WIDTH = 68
_MODELCIF_VERSION = "1.4.6"


def _pdb_text(structure: gemmi.Structure, remarks: Sequence[str]) -> str:
    """The header has no date, so that the same model always gives the same file."""
    molecules = [
        line for number, chain in enumerate(structure[0], 1) for line in (f"MOL_ID: {number};", f"CHAIN: {chain.name};")
    ]
    header = ["HEADER    PREDICTED MODEL", f"TITLE     {structure.info['_struct.title']}"]
    header += [
        f"COMPND {number:3} {line}" if number > 1 else f"COMPND    {line}" for number, line in enumerate(molecules, 1)
    ]
    header += ["EXPDTA    THEORETICAL MODEL"]
    header += [f"REMARK 220 {line}" for remark in remarks for line in textwrap.wrap(remark, _REMARK_WIDTH)]
    body = structure.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False)).splitlines()
    return "".join(f"{line:80}\n" for line in (*header, *(line for line in body if not line.startswith("TITLE"))))


def format_backbone(model: Model, target: Target) -> str:
    """Returns a plain PDB file of atoms that may have gaps, with the model's confidence as the B-factor."""
    return model_structure(model, target, "").make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False))


def _describe_unplaced(model: Model, target: Target) -> str:
    """Returns the stretches that are not placed, in the user's numbering. Empty if there are none."""
    return describe_residues(np.isin(np.arange(len(target)), model.unplaced_positions), target).replace(",", ", ")


def _remarks(model: Model, target: Target) -> list[str]:
    if model.expected_tm_score is None:
        return ["The B column is not a B-factor. It is the residue's confidence, from 0 to 100, and is not calibrated."]
    remarks = ["The B column is not a B-factor. It is the residue's confidence: its expected lDDT, from 0 to 100."]
    remarks.append(f"Expected TM-score: {model.expected_tm_score:.2f}.")
    if stretches := _describe_unplaced(model, target):
        remarks.append(f"Too poorly restrained to place, and so given an occupancy of 0: residues {stretches}.")
    return remarks


def _sequence_scheme(structure: gemmi.Structure, target: Target) -> Iterator[tuple[object, ...]]:
    """Yields a row for each residue of each chain that has atoms, which links its place to the user's number."""
    entities = {chain: entity.name for entity in structure.entities for chain in entity.subchains}
    for span in target.chain_spans:
        if (chain := model_label(target, span.start)[0]) in entities:
            for place, position in enumerate(range(span.start, span.stop), 1):
                name, own = residue_name(target.sequence[position]), residue_id(target.numbering[position])
                yield (
                    chain,
                    entities[chain],
                    place,
                    name,
                    own.num,
                    own.num,
                    name,
                    chain,
                    own.icode.strip() or False,
                    "n",
                )


def _add_modelcif(block: gemmi.cif.Block, structure: gemmi.Structure, model: Model, target: Target) -> None:
    """Adds the categories that say what kind of model this is, and its confidence."""

    def add(category: str, names: str, rows: Sequence[Sequence[object]]) -> None:
        block.set_mmcif_category(category, dict(zip(names.split(), map(list, zip(*rows, strict=True)), strict=True)))

    entities = {chain: entity for entity in structure.entities for chain in entity.subchains}
    location = f"https://raw.githubusercontent.com/ihmwg/ModelCIF/master/archive/mmcif_ma-v{_MODELCIF_VERSION}.dic"
    add("_audit_conform", "dict_name dict_version dict_location", [("mmcif_ma.dic", _MODELCIF_VERSION, location)])
    details = " ".join(_remarks(model, target))
    block.set_pairs(
        "_struct.", {"pdbx_model_details": details, "pdbx_structure_determination_methodology": "computational"}
    )
    columns = "asym_id entity_id seq_id mon_id pdb_seq_num auth_seq_num pdb_mon_id pdb_strand_id pdb_ins_code hetero"
    add("_pdbx_poly_seq_scheme", columns, list(_sequence_scheme(structure, target)))
    add("_software", "pdbx_ordinal name classification", [(1, "ContactScope", "model building")])
    add("_ma_software_group", "ordinal_id group_id software_id", [(1, 1, 1)])
    add("_ma_data", "id name content_type", [(1, "sequence", "target"), (2, "model", "model coordinates")])
    add("_ma_target_entity", "entity_id data_id origin", [(entity.name, 1, False) for entity in structure.entities])
    add("_ma_target_entity_instance", "asym_id entity_id", [(chain, entity.name) for chain, entity in entities.items()])
    add("_ma_protocol_step", "ordinal_id protocol_id step_id method_type software_group_id", [(1, 1, 1, "modeling", 1)])
    model_row = (1, 1, 1, "model", 2, "Ab initio model")
    add("_ma_model_list", "ordinal_id model_id model_group_id model_name data_id model_type", [model_row])

    name, kind = ("confidence", "other") if model.expected_tm_score is None else ("pLDDT", "pLDDT")
    metrics = [(1, name, kind, "local"), (2, f"mean {name}", kind, "global")]
    overall = [(1, 1, 2, f"{model.mean_confidence:.2f}")]
    if model.expected_tm_score is not None:
        metrics.append((3, "pTM", "pTM", "global"))
        overall.append((2, 1, 3, f"{model.expected_tm_score:.3f}"))
    residues = [
        (residue.subchain, residue.label_seq, residue.name, residue[0].b_iso)
        for chain in structure[0]
        for residue in chain
    ]
    local = [(number, 1, *residue, 1, f"{value:.2f}") for number, (*residue, value) in enumerate(residues, 1)]
    add("_ma_qa_metric", "id name type mode", metrics)
    add("_ma_qa_metric_global", "ordinal_id model_id metric_id metric_value", overall)
    add(
        "_ma_qa_metric_local",
        "ordinal_id model_id label_asym_id label_seq_id label_comp_id metric_id metric_value",
        local,
    )
    names = sorted({name for entity in structure.entities for name in entity.full_sequence})
    kinds = [(name, "peptide linking" if name == residue_name("G") else "L-peptide linking") for name in names]
    add("_chem_comp", "id type", kinds)


def format_model(model: Model, target: Target, as_mmcif: bool = False) -> str:
    """Returns a folded model as PDB or ModelCIF, numbered as `model_label` says."""
    structure = model_structure(model, target, MODEL_TITLE)
    annotate(structure, model, target)
    if not as_mmcif:
        return _pdb_text(structure, _remarks(model, target))
    document = structure.make_mmcif_document(gemmi.MmcifOutputGroups(True, cell=False, symmetry=False, auth_all=True))
    _add_modelcif(document.sole_block(), structure, model, target)
    return document.as_string()


def expected_shift(confidence: np.ndarray) -> np.ndarray:
    """Returns the ångströms by which residues of this confidence are expected to be off (Hiranuma et al. 2021)."""
    return 1.5 * np.exp(4 * (0.7 - confidence / 100))


def format_search_model(model: Model, target: Target, domains: Sequence[np.ndarray]) -> str:
    """Returns a PDB file for molecular replacement: the sure residues, with a chain for each (L,) mask of a domain."""
    is_kept = (model.confidence >= _LEAST_CONFIDENCE) & ~model.unplaced
    for start, stop in runs(is_kept):
        is_kept[start:stop] = stop - start >= _SHORTEST_PIECE
    parts = [np.flatnonzero(is_kept & domain[model.positions]) for domain in domains]
    parts = [members for members in parts if len(members) >= _SMALLEST_DOMAIN]
    if not parts:
        raise InputError(
            f"No domain of this model has {_SMALLEST_DOMAIN} residues with a confidence of {_LEAST_CONFIDENCE} or "
            "more, so it would not serve for molecular replacement. A deeper alignment may give a better model."
        )
    structure = gemmi.Structure()
    b_factors = 8 * np.pi**2 / 3 * expected_shift(model.confidence) ** 2
    structure.info["_struct.title"] = "SEARCH MODEL FOR MOLECULAR REPLACEMENT"
    structure.add_model(gemmi.Model(1))
    remarks = [
        f"Residues with a confidence under {_LEAST_CONFIDENCE} are cut. Each chain is one domain. The B column is a "
        "B-factor: 8 pi^2 r^2 / 3, where r is the residue's expected error in angstroms."
    ]
    for name, members in zip(string.ascii_letters.swapcase() + string.digits, parts, strict=False):
        structure[0].add_chain(model_chain(name, model, target, members, b_factors))
        residues = describe_residues(np.isin(np.arange(len(target)), model.positions[members]), target)
        remarks.append(f"Chain {name}: residues {residues.replace(',', ', ')}.")
    structure.setup_entities()
    return _pdb_text(structure, remarks)


def format_aligned_error(model: Model) -> str:
    """Returns the model's expected errors as JSON, in the layout of the AlphaFold Database."""
    if model.aligned_error is None:
        raise InputError(
            "These models have no expected errors: they are from an earlier release, or their folder has lost its "
            "data/. Fold them again, into a new folder."
        )
    errors = model.aligned_error.astype(float).round(1).tolist()
    document = {"predicted_aligned_error": errors, "max_predicted_aligned_error": LARGEST_ERROR}
    return json.dumps([document], separators=(",", ":")) + "\n"
