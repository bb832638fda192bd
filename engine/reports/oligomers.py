"""Whether a chain is predicted to bind copies of itself, in words."""

from contactscope.model.contact_map import ContactMap
from contactscope.model.target import Target


def describe_oligomers(prediction: ContactMap, target: Target) -> list[str]:
    """Returns a sentence for each distinct chain. There are none unless a network made the prediction."""
    sentences = []
    for chain, (is_likely, expected) in prediction.oligomers.items():
        subject = f"Chain {target.chains[chain].name}" if len(prediction.oligomers) > 1 else "The chain"
        outlook = f"{expected['10']:.0f}% of the best 10 pairs between copies should be right"
        verdict = (
            "is likely to bind copies of itself" if is_likely else "shows no clear sign of binding copies of itself"
        )
        sentences.append(f"{subject} {verdict}: {outlook}.")
    return sentences
