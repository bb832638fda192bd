"""How often the domains are counted rightly, for single domains alone and fused in pairs, with no alignment."""

from argparse import Namespace

import numpy as np

from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.domains import cut_costs, find_domains
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from contactscope.model.target import format_residues
from lab.benchmark.proteins import Protein, proteins, unaligned_prediction
from lab.benchmark.targets import print_row

_TOLERANCE = 12  # residues
_CLEAN_CUT = 0.35


def is_single_domain(protein: Protein) -> bool:
    """Returns whether the native's own contacts have no clean cut in two. The sets do not name their domains."""
    contacts = np.triu(distance_matrix(protein.native[:, CB]) < CONTACT_DISTANCE, MIN_SEPARATION)
    return bool(cut_costs((contacts | contacts.T).astype(float))[0].min() > _CLEAN_CUT)


def constructs(set_name: str, every: int = 1) -> list[list[Protein]]:
    """Returns a set's single domains alone, and then fused two by two."""
    singles = list(filter(is_single_domain, proteins(set_name, every)))
    return [[single] for single in singles] + [list(pair) for pair in zip(singles[::2], singles[1::2], strict=False)]


def is_right(domains: list[np.ndarray], members: list[Protein]) -> bool:
    """Returns whether there is one (L,) mask for each member, with all but a few of the residues in the right one."""
    first = np.arange(len(domains[0])) < len(members[0].sequence)
    return len(domains) == len(members) and (domains[0] != first).sum() <= _TOLERANCE


def run(options: Namespace) -> None:
    """Prints the constructs that go wrong, and each set's counts."""
    for set_name in options.sets or ("deep", "psicov"):
        outcomes: dict[int, list[bool]] = {1: [], 2: []}
        for members in constructs(set_name, options.every):
            domains = [each.residues for each in find_domains(unaligned_prediction(members))]
            outcomes[len(members)].append(is_right(domains, members))
            if not outcomes[len(members)][-1]:
                names = " + ".join(f"{member.name} ({len(member.sequence)})" for member in members)
                print(f"{names}: {'; '.join(map(format_residues, domains))}")
        print_row(
            f"{set_name}: right, alone and fused", *(f"{sum(outcome)}/{len(outcome)}" for outcome in outcomes.values())
        )
