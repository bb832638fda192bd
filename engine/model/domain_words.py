"""A record's domains, and what to tell the user of them."""

from typing import Any

import numpy as np

from contactscope.model.contact_map import ContactMap
from contactscope.model.domains import Domain, find_domains
from contactscope.model.record import Record
from contactscope.model.residue_search import describe_residues
from contactscope.model.target import Target, format_residues


def domains_of(record: Record, preferred: str = "") -> tuple[Domain, ...]:
    """Returns the domains in the named prediction; or failing that, in `fusion`'s or another with probabilities."""
    names = sorted(record.predictions, key=lambda name: (name != preferred, name != "fusion"))
    return next(filter(None, (find_domains(record.predictions[name]) for name in names)), ())


def are_whole_chains(domains: tuple[Domain, ...], target: Target) -> bool:
    """Returns whether the domains say nothing new: there are none, or each is a whole chain."""
    return not domains or (len(domains), sum(domain.residues.sum() for domain in domains)) == (
        len(target.chains),
        len(target),
    )


def unpacked_parts(domains: tuple[Domain, ...], target: Target, residues: np.ndarray | None = None) -> list[str]:
    """Returns a phrase such as "1-97 and 98-195" for each chain whose domains among these residues are not packed."""
    phrases = []
    for span in target.chain_spans:
        own = [domain for domain in domains if domain.residues[span].any()]
        own = [domain for domain in own if residues is None or residues[domain.residues].mean() > 0.5]
        groups = dict.fromkeys(domain.group for domain in own)
        masks = [np.any([domain.residues for domain in own if domain.group == group], axis=0) for group in groups]
        if len(masks) > 1:
            *others, last = (describe_residues(mask, target) for mask in masks)
            phrases.append(f"{'; '.join(others)} and {last}")
    return phrases


def packing_warnings(domains: tuple[Domain, ...], target: Target, residues: np.ndarray | None = None) -> list[str]:
    """Returns a warning for each of `unpacked_parts`."""
    return [
        f"The prediction does not say how residues {parts} pack together. Trust each part of a model, but not their "
        "arrangement."
        for parts in unpacked_parts(domains, target, residues)
    ]


def describe_domains(prediction: ContactMap, target: Target) -> list[str]:
    """Returns a line for each domain and one on disorder, and the warnings on packing. None for compact chains."""
    domains = find_domains(prediction)
    lines = []
    if not are_whole_chains(domains, target):
        for number, domain in enumerate(domains, 1):
            expected = f", {domain.expected_precision['L']:.0f}% expected at top L" if domain.expected_precision else ""
            lines.append(f"domain {number}: residues {describe_residues(domain.residues, target)}{expected}")
    if prediction.disordered.any():
        lines.append(f"disordered: residues {describe_residues(prediction.disordered, target)}")
    return lines + packing_warnings(domains, target)


def domain_entries(record: Record) -> list[dict[str, Any]]:
    """Returns the domains for `run.json`, counted from 1 in the sequence."""
    return [
        {
            "residues": format_residues(domain.residues),
            "expected_precision": domain.expected_precision,
            "packed_group": domain.group + 1,
        }
        for domain in domains_of(record)
    ]
