"""A prediction that knows trypsin's structure, and copies of that structure with known faults."""

from dataclasses import replace

import numpy as np

from contactscope.formats.structures.model_files import format_backbone
from contactscope.model import geometry
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import CENTRES, CONTACT_BINS, Distogram, LocalStructure
from contactscope.model.geometry import CA, CB
from contactscope.model.structure import Model
from tests.support.samples import CHAIN, TRYPSIN

NATIVE = CHAIN.backbone


def prediction_of(backbone, blur=0.8, name="fusion"):
    """Each pair's distribution is a bell of this width, in ångströms, about its true distance."""
    distances = np.minimum(geometry.distance_matrix(backbone[:, CB]), CENTRES[-1] + 2)
    bells = np.exp(-0.5 * ((distances[..., None] - CENTRES) / blur) ** 2) * np.gradient(CENTRES) + 1e-5
    probabilities = bells / bells.sum(-1, keepdims=True)
    length = len(backbone)
    angles = geometry.torsions(backbone)
    torsions = 0.7 / max(blur, 1) * np.nan_to_num(np.stack([np.cos(angles), np.sin(angles)], -1))
    return ContactMap.from_matrix(
        name,
        probabilities[..., :CONTACT_BINS].sum(-1),
        calibrated=True,
        distogram=Distogram(probabilities.astype(np.float16), np.zeros((length, length, 3), np.float16)),
        local=LocalStructure(np.tile([0, 0, 1.0], (length, 1)), np.zeros(length), torsions),
    )


def out_of_register(start, shift, loop=4, backbone=NATIVE):
    """Fourteen residues from `start` get the backbone `shift` on, with CB atoms that suit their new names."""
    faulty = backbone.copy()
    faulty[start - loop : start + 14 + loop] = np.nan
    faulty[start : start + 14] = NATIVE[start + shift : start + shift + 14]
    is_glycine = np.array(list(TRYPSIN.sequence))[:, None] == "G"
    faulty[:, CB] = np.where(is_glycine, faulty[:, CA], geometry.ideal_cb(faulty))
    return faulty


def moved_away(residues):
    """Trypsin with these residues pulled 14 Å outwards."""
    backbone = NATIVE.copy()
    outward = backbone[residues, CA].mean(0) - backbone[:, CA].mean(0)
    backbone[residues] += 14 * outward / np.linalg.norm(outward)
    return backbone


def as_model(backbone):
    positions = np.flatnonzero(np.isfinite(backbone[:, CA, 0]))
    return Model(positions, backbone[positions], np.full(len(positions), 30.0), 0)


def write_structure(path, backbone, first=1):
    target = TRYPSIN.renumbered([str(first + each) for each in range(len(TRYPSIN))])
    path.write_text(format_backbone(as_model(backbone), replace(target, id="built")))
    return path


def two_domains(first=slice(0, 110), inserted_at=None):
    """A backbone of two copies of a part of trypsin, far apart: one after the other, or one inside the other."""
    one = NATIVE[first]
    other = NATIVE[first] + 80
    cut = len(one) if inserted_at is None else inserted_at
    return np.concatenate([one[:cut], other, one[cut:]])
