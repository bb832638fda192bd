"""What a row's name says of the protein and the organism that it comes from."""

import re
from typing import NamedTuple

_PAIR_KEY = re.compile(r"\bkey=(\d+)")  # Boltz's
_TAXON = re.compile(r"\b(?:OX|TaxID)=(\d+)|^UniRef\d+_[^\s_]+_(\d+)(?:[/\s]|$)")  # the last is Protenix's
_MNEMONIC = re.compile(r"^(?!UniRef)\S*?[A-Z0-9]_([A-Z][A-Z0-9]{2,4})(?:[/_|\s]|$)")  # 9BACT is no species
_ORGANISM = re.compile(r"\b(?:OS|Tax)=(.+?)(?=\s+\w+=|\s*$)|\[([A-Z][^\[\]]*)\]\s*$")
_BINOMIAL = re.compile(r"(Candidatus )?[A-Z][a-z]+ (?!(sp|spp|cf|aff|bacterium|archaeon|phage|virus)\b)[a-z]+")
_UNNAMED_STRAIN = re.compile(r"(Candidatus )?[A-Z][a-z]+ \S+ .+")  # such as "Streptomyces sp. CB1028"
_MERE_NUMBER = re.compile(
    r"(row|seq|sequence|hit|homologu?e?|protein|query|target|id|[a-z])?[_.-]?\d{0,4}|row_\d+|dummy", re.IGNORECASE
)
_NO_ORGANISM = {
    *("0", "1", "2", "2157", "2759", "10239", "131567"),  # the root, and whole domains of life
    *("12908", "32630", "32644", "77133"),  # unclassified, synthetic, unidentified, uncultured
    *("256318", "408172", "410658", "412755", "449393", "652676", "749906", "1076179"),  # metagenomes
}


class Origin(NamedTuple):
    """A row's labels, in the order in which rows are paired by them. Each is empty if the name lacks it."""

    pair_key: str
    protein: str
    """The name's first word, without a range of residues. In some files, that is the species."""
    taxon: str
    mnemonic: str
    """UniProt's code for a species, such as ECOLI."""
    species: str

    def conflicts_with(self, other: "Origin") -> bool:
        """Returns whether the surest label of an organism that both have says that they are of different ones."""
        labels = (self.pair_key, other.pair_key), (self.taxon, other.taxon), (self.mnemonic, other.mnemonic)
        return next((own != theirs for own, theirs in labels if own and theirs), False)


def _found(pattern: re.Pattern[str], name: str) -> str:
    match = pattern.search(name)
    return match[match.lastindex or 0] if match else ""


def _species(organism: str) -> str:
    """Returns an organism's binomial; or for a strain of no named species, its whole name."""
    match = _BINOMIAL.match(organism) or _UNNAMED_STRAIN.match(organism)
    return match[0] if match else ""


def origin_of(name: str) -> Origin:
    """Returns the labels in a row's name."""
    protein = re.sub(r"/\d*-?\d*$", "", next(iter(name.split()), ""))
    taxon = _found(_TAXON, name)
    return Origin(
        pair_key=_found(_PAIR_KEY, name),
        protein="" if _MERE_NUMBER.fullmatch(protein) else protein,
        taxon="" if taxon in _NO_ORGANISM else taxon,
        mnemonic=_found(_MNEMONIC, name),
        species=_species(_found(_ORGANISM, name)),
    )


def species_label(header: str) -> str:
    """Returns the part of a database record's header that names its organism, to be kept with its name."""
    origin = origin_of(header)
    return f"TaxID={origin.taxon}" if origin.taxon else f"[{origin.species}]" if origin.species else ""
