"""The colours of chains and domains, and the ticks of the user's numbering, for every view."""

from contactscope.gui.theme import GREEN, PINK, RED, SKY, VIOLET, YELLOW
from contactscope.model.target import Target

CHAIN_COLOURS = (SKY, YELLOW, GREEN, PINK, VIOLET, RED)
_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500)


def residue_ticks(target: Target, span: float, most: float) -> list[tuple[int, str]]:
    """Returns the position and label of each tick, with about `most` in `span` residues.

    Each chain is numbered in its own way. In a complex, its first tick has its name.
    """
    step = next((step for step in _STEPS if span / step <= most), _STEPS[-1])
    ticks = []
    for chain, positions in zip(target.chains, target.chain_spans, strict=True):
        ticks.append(
            (positions.start, (f"{chain.name}:" if target.is_complex else "") + target.numbering[positions.start])
        )
        margin = int(0.7 * step)  # keeps the labels clear of each chain's first
        for position in range(
            positions.start + max(1, margin), positions.stop - margin * (positions.stop < len(target))
        ):
            number = target.numbering[position]
            if number.isdigit() and int(number) % step == 0:
                ticks.append((position, number))
    return ticks
