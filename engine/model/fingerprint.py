"""What a result was made from."""

from dataclasses import dataclass, field

ALIGNMENT, FOLDING = "alignment", "folding"
"""The names of a record's alignment and of its models. Each prediction goes by its own name."""


@dataclass(frozen=True)
class Fingerprint:
    """A result is out of date once its inputs, upstream results, revisions or weights differ from these."""

    digest: str = ""
    """The checksum of the result's own content. Results made from it list this under `upstream`."""
    inputs: dict[str, str] = field(default_factory=dict)
    """Options, and the checksums of files, by names that a message can use."""
    upstream: dict[str, str] = field(default_factory=dict)
    """The digest of each result that it was made from."""
    revisions: dict[str, int] = field(default_factory=dict)
    """The revision of each method whose code made it."""
    weights: dict[str, str] = field(default_factory=dict)
    """The checksum of each file of weights that those methods read."""

    # The rest is recorded for the user, and is not compared.
    versions: dict[str, str] = field(default_factory=dict)
    """Of ContactScope and its libraries."""
    device: str = ""
    time_limit: float | None = None
