"""Which of a record's results are out of date, and that in words."""

from contactscope.pipeline.freshness import Reasons, list_results, out_of_date

__all__ = ["Reasons", "describe_out_of_date", "list_results", "out_of_date"]


def describe_out_of_date(reasons: Reasons) -> list[str]:
    """Returns one sentence for each reason."""
    sentences = []
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] == reason]
        sentences.append(f"Out of date, because {reason}: {list_results(names)}.")
    return sentences
