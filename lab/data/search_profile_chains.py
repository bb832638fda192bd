"""Gives alignments to the chains that lack one, with MMseqs2: `python -m lab.data.search_profile_chains FASTA`."""

import argparse
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from contactscope.runtime.threads import thread_count
from lab.data.extra_chains import ExtraChain, all_extra_chains
from lab.data.profile_chains import SEARCHED, ProfileChain, long_chains, searched_chains

_SEARCH = ["-s", "5.7", "--mask", "0", "--max-seqs", "1000", "-e", "0.001", "--cov-mode", "2", "-c", "0.4"]
_COLUMNS = "query,qstart,qlen,qaln,taln"


def query_columns(start: int, length: int, aligned_query: str, aligned_hit: str) -> str:
    """Returns a hit as a row of `length` columns. `start` is the first aligned residue of the query, from 1."""
    matched = "".join(hit for query, hit in zip(aligned_query, aligned_hit, strict=True) if query != "-")
    return ("-" * (start - 1) + matched).ljust(length, "-")


def search(chains: list[ProfileChain | ExtraChain], database: Path) -> dict[str, list[str]]:
    """Returns the rows of each chain's hits, best first, by the chain's id."""
    rows = defaultdict(list)
    with TemporaryDirectory() as folder:
        queries, hits = Path(folder, "queries.fasta"), Path(folder, "hits.tsv")
        queries.write_text("".join(f">{chain.id}\n{chain.sequence}\n" for chain in chains))
        options = [*_SEARCH, "--format-output", _COLUMNS, "--threads", str(thread_count())]
        subprocess.run(["mmseqs", "easy-search", queries, database, hits, Path(folder, "work"), *options], check=True)
        for line in hits.read_text().splitlines():
            name, start, length, aligned_query, aligned_hit = line.split("\t")
            rows[name].append(query_columns(int(start), int(length), aligned_query, aligned_hit))
    return rows


def main() -> None:
    """Writes each chain's distinct homologs, in place of those of any earlier search."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("--extra", action="store_true", help="search for `assemblies` and `afdb`, in place of `pdb`")
    arguments = parser.parse_args()
    chains: list[ProfileChain | ExtraChain] = [*searched_chains(), *long_chains()]
    if arguments.extra:
        chains = [*all_extra_chains()]
    rows = search(chains, arguments.database)
    SEARCHED.mkdir(parents=True, exist_ok=True)
    for chain in chains:
        homologs = [row for row in dict.fromkeys(rows[chain.id]) if row != chain.sequence]
        (SEARCHED / f"{chain.id}.aln").write_text("\n".join(homologs))


if __name__ == "__main__":
    main()
