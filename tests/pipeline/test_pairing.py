"""The rows of a complex are paired as the program that wrote them meant, and never a protein with itself."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from contactscope.model.contact_map import INTERFACE
from contactscope.model.origins import origin_of, species_label
from contactscope.model.target import Target, TargetChain
from contactscope.pipeline.freshness import out_of_date
from contactscope.storage.result_folder import ResultFolder
from tests.support.complex_samples import NATIVE_LINES, PAIR, SEQUENCES, coevolving
from tests.support.samples import SMALL, as_mmcif, mutated, planted_alignment, write_lines

ROWS = range(1, 31)
TRUE_PAIRS = {coevolving().row(row) for row in (0, *ROWS)}
WORDS = [
    first + second for first in ("al", "be", "ga", "de", "ep", "ze") for second in ("ba", "co", "du", "fi", "go", "ku")
]


def a3m(chain, header, rows=ROWS, query="query"):
    """One chain's rows. The header's fields are the chain, the row, its taxon and a species name."""
    lines = [f">{query}", SEQUENCES[chain]]
    for row in rows:
        name = header.format(chain="PQ"[chain], row=row, taxon=5000 + row, word=WORDS[row % len(WORDS)])
        lines += [f">{name}", coevolving().row(row)[PAIR.chain_spans[chain]]]
    return lines


def text(lines):
    return "\n".join(lines) + "\n"


def stockholm(lines):
    records = list(zip(lines[::2], lines[1::2], strict=True))
    descriptions = [f"#=GS {name[1:].replace(' ', ' DE ', 1)}" for name, _ in records[1:]]
    return ["# STOCKHOLM 1.0", *descriptions, "", *(f"{name[1:].split()[0]} {row}" for name, row in records), "//"]


UNIPROT = "tr|{chain}{row}|{chain}{row}_9BACT/1-40 X OS=Bacillus {word} OX={taxon} GN=x"
UNIREF = "UniRef100_{chain}1000{row}\t204\t0.9"
REVERSED, OTHERS = ROWS[::-1], range(100, 120)


@pytest.fixture
def align(run, tmp_path):
    """Runs `align`. Returns the alignment, and what was said."""
    fasta = write_lines(tmp_path / "pair.fasta", [">pair", ":".join(SEQUENCES)])

    def command(*files, source=fasta):
        options = [each for file in files for each in ("--alignment", file)]
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        status, _, message = run("align", source, *options, "--name", "pair", "--out", tmp_path / "out")
        assert status == 0, message
        return ResultFolder(tmp_path / "out" / "pair").record.homologs.alignment, message

    return command


def paired(alignment):
    return {alignment.row(row) for row in alignment.paired_rows}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("UniRef100_{chain}{row}_{taxon}/\t204\t0.9",) * 2,
        ("Bacillus_{word}",) * 2,
        ("WP_{chain}{row}.1 protein [Bacillus {word} str. 7]", "{chain}x{row} OS=Bacillus {word} OX={taxon}"),
        ("UniRef90_{chain}{row} n=1 Tax=Streptomyces sp. CB{row} TaxID={taxon}",) * 2,
        ("WP_{chain}{row}.1 protein [Streptomyces sp. CB{row}]",) * 2,
        ("A0A{row}X/1-44", "A0A{row}X/201-240"),
    ],
    ids=["Protenix", "named after species", "NCBI with UniProt", "strains by id", "strains by name", "two domains"],
)
def test_rows_are_paired_by_their_names(align, tmp_path, first, second):
    files = write_lines(tmp_path / "a", a3m(0, first)), write_lines(tmp_path / "b", a3m(1, second, REVERSED))
    assert paired(align(*files)[0]) == TRUE_PAIRS


def test_a_taxonomy_id_comes_before_any_name(align, tmp_path):
    header = "UniRef90_{chain}{row} n=1 Tax=Bacillus cereus TaxID={taxon}"
    first = a3m(0, header, [*ROWS[:10], *range(100, 120)])
    second = a3m(1, header, [*range(200, 220), *ROWS[:10]])
    alignment, _ = align(write_lines(tmp_path / "a", first), write_lines(tmp_path / "b", second))
    assert paired(alignment) == {coevolving().row(row) for row in range(11)}


def test_two_domains_pair_within_their_protein_before_their_species(align, tmp_path):
    first, second = a3m(0, "sp|P{row}|X{row}_HUMAN/1-44 OX=9606"), a3m(1, "sp|P{row}|X{row}_HUMAN/60-99 OX=9606")
    assert paired(align(write_lines(tmp_path / "a", first), write_lines(tmp_path / "b", second))[0]) == TRUE_PAIRS


@pytest.mark.parametrize(
    "header",
    ["seq{row}", "{chain}x{row} [Streptomyces sp.]", "{chain}x{row} OS=uncultured bacterium OX=77133", UNIREF],
)
def test_rows_that_name_no_organism_stay_unpaired_with_a_note(align, tmp_path, header):
    alignment, message = align(*(write_lines(tmp_path / str(chain), a3m(chain, header)) for chain in (0, 1)))
    assert (len(alignment.paired_rows), alignment.has_chain.sum(0).tolist()) == (1, [31, 31])
    assert "No homologs could be paired" in message


@pytest.mark.parametrize(
    "header", ["sp|P1|X_ECOLI X OS=Escherichia coli (strain K12) OX=83333", "WP_1.1 X [Streptomyces sp. CB1]"]
)
def test_the_label_that_a_search_keeps_names_the_same_organism(header):
    whole = origin_of(header)
    kept = origin_of(f"id {species_label(header)}")
    assert (kept.taxon or kept.species) == (whole.taxon or whole.species) != ""


def test_files_that_are_paired_by_position_or_within_their_rows(align, tmp_path):
    blocks = [text(a3m(chain, UNIREF, query=101 + chain)) for chain in (0, 1)]
    joined = [
        line
        for row in (0, *ROWS)
        for line in (f">s{row}", ":".join(map(coevolving().row(row).__getitem__, PAIR.chain_spans)))
    ]
    ways = [
        [write_lines(tmp_path / "x.a3m", ["\0".join(blocks) + "\0"])],
        [write_lines(tmp_path / f"{chain}.paired.a3m", a3m(chain, UNIREF)) for chain in (0, 1)],
        [write_lines(tmp_path / "colon.fasta", joined)],
    ]
    for files in ways:
        assert paired(align(*files)[0]) == TRUE_PAIRS, files
    assert align(source=write_lines(tmp_path / "colon.a3m", joined))[0].chain_starts == PAIR.chain_starts


def alphafold3(folder, *chains):
    proteins = [
        {"protein": {"unpairedMsa": text(own) * bool(own), "pairedMsa": text(pairs) * bool(pairs)}}
        for own, pairs in chains
    ]
    write_lines(folder / "job_data.json", [json.dumps({"sequences": proteins}, indent=1)])
    write_lines(folder / "job_summary_confidences.json", ["{}"])
    write_lines(folder / "job_model.cif", as_mmcif(NATIVE_LINES))


def alphafold2(folder):
    write_lines(folder / "ranked_0.pdb", NATIVE_LINES)
    for chain, rows in enumerate((ROWS, REVERSED)):
        write_lines(folder / "msas" / "AB"[chain] / "uniprot_hits.sto", stockholm(a3m(chain, UNIPROT, rows)))
        write_lines(folder / "msas" / "AB"[chain] / "bfd_uniref_hits.a3m", a3m(chain, UNIREF, OTHERS))


def server(folder):
    write_lines(folder / "fold_x_model_0.cif", as_mmcif(NATIVE_LINES))
    write_lines(folder / "fold_x_summary_confidences_0.json", ["{}"])
    for chain, rows in enumerate((ROWS, REVERSED)):
        write_lines(folder / "msas" / f"fold_x_paired_msa_chains_{'ab'[chain]}.a3m", a3m(chain, UNIPROT, rows))
        write_lines(folder / "msas" / f"fold_x_unpaired_msa_chains_{'ab'[chain]}.a3m", a3m(chain, UNIREF, OTHERS))


def protenix(folder):
    write_lines(folder / "seed_1" / "predictions" / "x_sample_0.cif", as_mmcif(NATIVE_LINES))
    write_lines(folder / "seed_1" / "predictions" / "x_summary_confidence_sample_0.json", ["{}"])
    for chain, rows in enumerate((ROWS, REVERSED)):
        write_lines(folder / "msa" / str(chain) / "pairing.a3m", a3m(chain, "UniRef100_{chain}{row}_{taxon}/", rows))
        write_lines(folder / "msa" / str(chain) / "non_pairing.a3m", a3m(chain, UNIREF, OTHERS))


JOBS = {
    "AlphaFold 2": alphafold2,
    "AlphaFold Server": server,
    "Protenix": protenix,
    "AlphaFold 3": lambda folder: alphafold3(
        folder, (a3m(0, UNIREF, OTHERS), a3m(0, UNIPROT)), (a3m(1, UNIREF, OTHERS), a3m(1, UNIPROT, REVERSED))
    ),
    "AlphaFold 3, from ColabFold's search": lambda folder: alphafold3(
        folder, *((a3m(chain, UNIREF, OTHERS), a3m(chain, UNIREF)) for chain in (0, 1))
    ),
}


@pytest.mark.parametrize("program", JOBS)
def test_a_job_s_search_for_pairing_is_used_for_the_complex_alone(align, run, tmp_path, program):
    JOBS[program](job := tmp_path / "job")
    for alignment, _ in (align(source=job), align(job)):
        assert paired(alignment) == TRUE_PAIRS
        assert alignment.has_chain.sum(0).tolist() == [51, 51]
    assert "depth 21" in run("align", job, "--chain", "A", "--out", tmp_path / "alone")[2]


def test_alphafold_3_s_rows_go_by_position_where_it_has_no_search_for_pairing(align, tmp_path):
    alphafold3(tmp_path / "job", *((a3m(chain, UNIREF), []) for chain in (0, 1)))
    assert paired(align(source=tmp_path / "job")[0]) == TRUE_PAIRS


def test_a_chain_without_an_alignment_does_not_cost_the_other_its_own(align, tmp_path):
    alphafold3(tmp_path / "job", (a3m(0, UNIPROT), []), ([], []))
    only = write_lines(tmp_path / "folder" / "a.a3m", a3m(0, UNIPROT))
    for alignment, message in (align(source=tmp_path / "job"), align(only), align(only.parent)):
        assert alignment.has_chain.sum(0).tolist() == [31, 1]
        assert "Chain B has no homologs" in message


def test_boltz_s_rows_without_keys_stay_unpaired(align, tmp_path):
    files = [
        write_lines(tmp_path / f"{chain}.csv", ["key,sequence", *(f"-1,{row}" for row in a3m(chain, "x")[1::2])])
        for chain in (0, 1)
    ]
    alignment, message = align(*files)
    assert (len(alignment.paired_rows), alignment.has_chain.sum(0).tolist()) == (1, [31, 31])
    assert "No homologs could be paired" in message


@pytest.mark.parametrize(
    ("header", "chains"), [("#44,40\t2,1", [0, 0, 1]), ("#44,40\t1,1", [0, 1]), ("#44\t3", [0, 0, 0]), ("#44\t12", [0])]
)
def test_colabfold_s_copy_numbers_give_copies_as_far_as_the_limits_allow(align, tmp_path, header, chains):
    width = sum(len(SEQUENCES[chain]) for chain in set(chains))
    lines = [header, *(line for row in range(9) for line in (f">s{row}", coevolving().row(row)[:width]))]
    alignment, message = align(source=write_lines(tmp_path / "job.a3m", lines))
    assert [alignment.query[span] for span in alignment.chain_spans] == [SEQUENCES[chain] for chain in chains]
    assert alignment.has_chain.all()
    assert ("One of each chain is used" in message) == (header == "#44\t12")


MUTANT = SMALL.sequence[:30] + "W" + SMALL.sequence[31:]
TWINS = {
    "a point mutant": (MUTANT, lambda row: row),
    "a truncation": (SMALL.sequence[6:], lambda row: row[6:]),
    "a paralog, with the same homologs": (planted_alignment().row(1).replace("-", "A"), lambda row: row),
    "a paralog, with recent duplicates": (
        mutated(SMALL.sequence, 0.3, 1),
        lambda row: mutated(row, 0.25, list(row.encode())),
    ),
}


@pytest.mark.parametrize("twin", TWINS)
def test_homologous_chains_get_no_interface_of_each_residue_with_its_twin(run, tmp_path, twin):
    second, partner = TWINS[twin]
    rows = [SMALL.sequence + second, *(row + partner(row) for row in map(planted_alignment().row, range(2, 300)))]
    target = Target.joined("twins", "twins", [TargetChain("", SMALL.sequence), TargetChain("", second)])
    lines = [f"#56,{len(second)}\t1,1", *(line for row in rows for line in (">twins", row))]
    status, _, message = run(
        "predict", write_lines(tmp_path / "x.a3m", lines), "--method", "fusion-offline", "--out", tmp_path
    )
    prediction = ResultFolder(tmp_path / target.id).record.predictions["fusion-offline"]
    assert status == 0
    if second == MUTANT:  # copies, between which only the head for copies predicts
        assert prediction.scores[prediction.ranks(INTERFACE)[0]] == pytest.approx(prediction.copies.scores[0])
        assert prediction.matrix().diagonal(len(SMALL)).mean() < 0.2
    else:
        assert prediction.scores[prediction.ranks(INTERFACE)].max(initial=0) < 0.2
    assert prediction.expected_precision["L/5"] > 0
    assert ("copies of itself" if second == MUTANT else "homologs of each other") in message


def test_without_paired_rows_no_interface_is_promised(run, tmp_path):
    files = [write_lines(tmp_path / str(chain), a3m(chain, UNIREF, range(1, 300))) for chain in (0, 1)]
    fasta = write_lines(tmp_path / "pair.fasta", [">pair", ":".join(SEQUENCES)])
    options = ["--alignment", files[0], "--alignment", files[1], "--method", "fusion-offline", "--out", tmp_path]
    assert "no evidence of an interface" in run("predict", fasta, *options)[2]
    prediction = ResultFolder(tmp_path / "pair").record.predictions["fusion-offline"]
    assert prediction.expected_interface_precision["10"] < 2
    np.testing.assert_allclose(prediction.distogram.probabilities.sum(-1, dtype=np.float32), 1, atol=0.01)

    record = ResultFolder(tmp_path / "pair").record
    assert not out_of_date(record)
    revisions = {"fusion-offline": prediction.fingerprint.revisions["fusion-offline"]}
    earlier = replace(prediction, fingerprint=replace(prediction.fingerprint, revisions=revisions))
    assert list(out_of_date(record.with_prediction(earlier))) == ["fusion-offline"]
