"""Other programs' predictions give the same pairs as a plain RR file, or a question. Never another answer."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contactscope.formats.contacts.reading import read_contacts
from contactscope.formats.contacts.rr import format_rr
from contactscope.formats.kinds import Kind, kind_of
from contactscope.model.contact_choices import Ambiguous, Choices
from contactscope.model.geometry import CB, distance_matrix
from contactscope.model.record import Record
from contactscope.model.target import Target
from contactscope.reports.forms import CONTACT_FORMS
from contactscope.runtime.errors import InputError
from tests.support.samples import CHAIN, SMALL, STRUCTURE, TRYPSIN, atom_lines, damage, true_contacts, write_lines

DISTANCES = distance_matrix(CHAIN.backbone[10:66, CB])
TRUE = true_contacts(CHAIN.backbone[10:66])
PAIRS = TRUE.pairs[:40]
SCORES = np.linspace(0.95, 0.17, 40)
SHUFFLED = np.random.default_rng(0).permutation(40)


def rows(form, offset=1, order=SHUFFLED):
    """The 40 best pairs. `noise` is a number that ranks them otherwise."""
    noise = np.random.default_rng(1).random(40)
    return [
        form.format(
            i=PAIRS[n, 0] + offset,
            j=PAIRS[n, 1] + offset,
            a=SMALL.sequence[PAIRS[n, 0]],
            b=SMALL.sequence[PAIRS[n, 1]],
            p=f"{SCORES[n]:.3f}",
            d=f"{DISTANCES[*PAIRS[n]]:.4f}",
            nm=f"{DISTANCES[*PAIRS[n]] / 10:.5f}",
            noise=f"{noise[n]:.3f}",
            row=count,
        )
        for count, n in enumerate(order)
    ]


def read(folder, lines, target=SMALL, **choices):
    return read_contacts(write_lines(folder / "x.txt", lines), target, Choices(**choices)).prediction


LISTS = {
    "plmc": rows("{i} {a} {j} {b} 0 {p}"),
    "plmc without a focus": rows("{i} - {j} - 0 {p}"),
    "FreeContact": rows("{i} {a} {j} {b} {noise} {p}"),
    "FreeContact through ConKit": rows("{i} {a} {j} {b} {p} 0"),
    "EVcouplings": ["i,A_i,j,A_j,fn,cn,probability", *rows("{i},{a},{j},{b},{noise},{p},1.0")],
    "EVcouplings, rescored": [
        "i,A_i,j,A_j,fn,cn,segment_i,segment_j,score",
        *rows("{i},{a},{j},{b},0,{noise},A_1,A_1,{p}"),
    ],
    "EVcouplings in UniProt's numbers": ["i,A_i,j,A_j,fn,cn", *rows("{i},{a},{j},{b},0,{p}", 3001)],
    "GREMLIN": ["i\tj\ti_id\tj_id\tr_sco\ts_sco\tprob", *rows("{i}\t{j}\t{i}_{a}\t{j}_{b}\t{noise}\t{p}\t1.000")],
    "GREMLIN from 0": ["i j raw apc ii jj", *rows("{i} {j} {noise} {p} {a}{i} {b}{j}", 0)],
    "mfDCA": rows("{i} {j} {noise} {p}"),
    "plmDCA": rows("{i},{j},{p}"),
    "CCMpred's top couplings": ["#i\tj\tconfidence", *rows("{i}\t{j}\t{p}", 0)],
    "a pandas index": [",i,j,score", *rows("{row},{i},{j},{p}")],
    "a pandas index before unknown names": [",from,to,weight", *rows("{row},{i},{j},{p}")],
    "capitalised names": ["Res1 Res2 Score", *rows("{i} {j} {p}")],
    "quoted cells": ['"i","j","score"', *rows('"{i}","{j}","{p}"')],
    "named nanometres": ["i,j,distance (nm)", *rows("{i},{j},{nm}")],
    "a sorted pandas index": [",res1,res2,value", *rows("{row}7,{i},{j},{p}")],
    "a target's name first": rows("T1024 {i} {j} {p}"),
    "helix ids": rows("H1 {i} {a} H2 {j} {b} {p}"),
    "ids alone": rows("{a}{i} {b}{j} {p}", 101),
    "sorted by the first of two": rows("{i} {a} {j} {b} {p} {noise}", order=range(40)),
    "ranks": ["i,j,rank", *rows("{i},{j},{row}", order=range(40))[::-1]],
    "percent": rows("{i},{j},{p}%"),
    "bounds alone": rows("{i} {j} 0 {d}"),
    "chain ids": rows("A {i} A {j} {p}"),
    "a spreadsheet's semicolons": [
        "Contacts of small;;",
        "i;j;p",
        *(row.replace(".", ",") for row in rows("{i};{j};{p}")),
    ],
    "named distances": ["i j distance", *rows("{i} {j} {d}")],
    "no scores": rows("{i} {j}", order=range(40)),
    "a domain's numbers, with letters": rows("{i} {a} {j} {b} 0 {p}", -3),
    "the whole protein's RR": [TRYPSIN.sequence, *rows("{i} {j} 0 8 {p}", 11), "100 200 0 8 1"],
}


@pytest.mark.parametrize("form", LISTS)
def test_every_list_gives_the_same_ranking(tmp_path, form):
    assert read(tmp_path, LISTS[form]).pairs.tolist() == PAIRS.tolist()
    assert kind_of(tmp_path / "x.txt") == Kind.CONTACTS


@pytest.mark.parametrize("header", ["p", "sp|P1| Trypsin, cationic 12 34", "17"])
def test_our_own_table_reads_back(tmp_path, header):
    contacts = true_contacts(CHAIN.backbone)
    record = Record(Target.single("x", header, TRYPSIN.sequence)).with_prediction(contacts).with_native(STRUCTURE)
    back = read(tmp_path, CONTACT_FORMS["csv"].format(record, contacts, "up").splitlines(), TRYPSIN)
    assert back.pairs.tolist() == contacts.pairs[: 5 * 223].tolist()


@pytest.mark.parametrize(
    ("lines", "choice", "answer"),
    [
        (rows("{i} {j} {d} {p} {noise}"), "score_column", "4"),
        (rows("{i} {j} {d}"), "values", "distances"),
        (["i,j,distance", *rows("{i},{j},{nm}")], "values", "nanometres"),
        (rows("{row} {i} {j} {p}", order=range(40)), "pair_columns", "2,3"),
        (rows("{row} {i} {j}", order=range(40)), "pair_columns", "2,3"),
        (rows("1 {i} {j} {p}"), "pair_columns", "2,3"),
        (
            ["i,j,pred,is_true", *(f"{row},{n % 2}" for n, row in enumerate(rows("{i},{j},{p}")))],
            "score_column",
            "pred",
        ),
        (["5 5 0.0", *rows("{i} {j} {d}")], "values", "distances"),
        (["i,j,coupling,distance", *rows("{i},{j},{p},1{noise}")], "score_column", "coupling"),
        (rows("{i} {j} -{p}", order=range(40)), "values", "costs"),
    ],
)
def test_a_list_with_two_readings_asks_and_takes_the_answer(tmp_path, lines, choice, answer):
    with pytest.raises(Ambiguous, match=f"{choice}={answer!r}"):
        read(tmp_path, lines)
    assert read(tmp_path, lines, **{choice: answer}).pairs.tolist() == PAIRS.tolist()


def test_counts_are_scores_even_where_no_residue_comes_first_twice(tmp_path):
    listed = [(i, i + 20 + i % 3, 2 + i * 7 % 23) for i in range(1, 24) if i != 10]
    contacts = read(tmp_path, [f"{i} {j} {count}" for i, j, count in listed])
    assert (contacts.pairs + 1).tolist() == [[i, j] for i, j, _ in sorted(listed, key=lambda row: -row[2])]


@pytest.mark.parametrize("shortest", [1.7, 2.6])
def test_short_distances_are_angstroms(tmp_path, shortest):
    lines = ["i,j,distance", *(f"{i + 1},{j + 1},{shortest + n / 70:.3f}" for n, (i, j) in enumerate(PAIRS))]
    contacts = read(tmp_path, lines)
    assert contacts.pairs[contacts.ranks("all")].tolist() == PAIRS.tolist()


@pytest.mark.parametrize("form", ["symmetric", "asymmetric", "in whole numbers"])
def test_an_aligned_error_is_not_taken_for_distances(tmp_path, form):
    errors = 0.25 + DISTANCES / 4 * (1 if form == "symmetric" else np.linspace(0.8, 1.2, 56)[:, None])
    np.save(tmp_path / "x.npy", errors.round() if form == "in whole numbers" else errors)
    with pytest.raises(Ambiguous, match="PAE"):
        read_contacts(tmp_path / "x.npy", SMALL)


def test_predicted_distances_need_not_be_quite_symmetric(tmp_path):
    np.save(tmp_path / "x.npy", DISTANCES * np.random.default_rng(0).uniform(0.93, 1.07, DISTANCES.shape))
    contacts = read_contacts(tmp_path / "x.npy", SMALL).prediction
    assert DISTANCES[*contacts.pairs[contacts.ranks("all")[:40]].T].max() < 8


def test_letters_that_fit_a_repeat_twice_ask_and_letters_that_fit_nowhere_are_refused(tmp_path):
    lines = rows("{i} {a} {j} {b} 0 {p}")
    repeat = Target.single("x", "", "MH" + SMALL.sequence * 2)
    with pytest.raises(Ambiguous, match=r"offset=2 .*offset=58"):
        read(tmp_path, lines, repeat)
    assert read(tmp_path, lines, repeat, offset=58).pairs.tolist() == (PAIRS + 58).tolist()
    with pytest.raises(InputError, match="another sequence"):
        read(tmp_path, lines, Target.single("x", "", TRYPSIN.sequence[100:200]))


def test_a_list_that_skips_residues_is_aligned_by_its_letters(tmp_path):
    kept = [position for position in range(56) if not 20 <= position < 26]
    letters = [SMALL.sequence[position] for position in kept]
    lines = [f"{n + 1} {letters[n]} {n + 11} {letters[n + 10]} 0 {1 - n / 100}" for n in range(40)]
    assert read(tmp_path, lines).pairs.tolist() == [[kept[n], kept[n + 10]] for n in range(40)]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (rows("A {i} B {j} {p}"), "several chains"),
        (["method,i,j,score", *rows("a,{i},{j},{p}"), *rows("b,{i},{j},{p}")], "several predictions"),
        (["1 30 #VALUE!", *rows("{i} {j} {p}")], "line 1"),
        (rows("{i} {j} tensor({p})"), "line 1"),
    ],
)
def test_a_list_that_is_not_one_chain_s_scored_pairs_is_refused(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, lines)


def test_a_row_with_residue_0_shows_that_a_list_counts_from_0(tmp_path):
    contacts = read(tmp_path, ["0 30 0.99", *rows("{i} {j} {p}", 0)])
    assert contacts.pairs.tolist() == [[0, 30], *PAIRS.tolist()]
    assert "from 0" in contacts.notes[0]
    with pytest.raises(InputError, match="outside residues 1-56"):
        read(tmp_path, ["0 30 0.99", "3 56 0.5"])


def test_rows_that_place_a_pair_apart_are_no_contacts_even_after_a_conversion(tmp_path):
    lines = ["1 30 11.5 12.5 1", "2 40 7.9 8.9 1", "3 41 6 7 1", "4 42 4.5 5.5 1", "5 43 0 8 0.5", "5 43 0 14 1"]
    for _ in range(2):
        contacts = read(tmp_path, lines)
        assert contacts.pairs[contacts.ranks("all")].tolist() == [[3, 41], [2, 40], [4, 42]]
        assert len(contacts.ranks("all", with_distant=True)) == 5
        assert contacts.matrix()[0, 29] == 0
        lines = format_rr(contacts, SMALL).splitlines()
    assert len(read(tmp_path, format_rr(contacts, SMALL, 1).splitlines()).pairs) == 3


def test_infinite_scores_rank_at_the_ends_and_nan_is_no_score(tmp_path):
    contacts = read(tmp_path, ["1 20 -inf", "2 21 0.5", "3 22 nan", "4 23 Inf", "5 24 1.5"])
    assert contacts.pairs[:, 0].tolist() == [3, 4, 1, 0]
    assert np.isfinite(contacts.confidence).all()


def test_of_several_models_the_first_is_read_unless_another_is_chosen(tmp_path):
    lines = ["PFRMAT RR", "MODEL 1", "1 20 0 8 0.5", "MODEL 2", "2 30 0 8 0.9", "END"]
    first = read(tmp_path, lines)
    assert first.pairs.tolist() == [[0, 19]]
    assert "2 models" in first.notes[0]
    assert read(tmp_path, lines, model=2).pairs.tolist() == [[1, 29]]
    with pytest.raises(InputError, match="no model 3"):
        read(tmp_path, lines, model=3)
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, lines[:-1])


@pytest.mark.parametrize("tail", ["END", "TARGET", "REMARK", "PARENT"])
def test_a_sequence_may_end_in_a_keyword(tmp_path, tail):
    target = Target.single("x", "", SMALL.sequence[:50] + tail)
    contacts = true_contacts(CHAIN.backbone[: len(target)])
    file = read_contacts(write_lines(tmp_path / "x.rr", [format_rr(contacts, target)]))
    assert file.sequence == target.sequence
    assert len(file.prediction.pairs) == len(contacts.pairs)


def table(matrix, separator=" ", form="{:.5f}"):
    return [separator.join(map(form.format, row)) for row in matrix]


NEARNESS = 1 / (1 + DISTANCES)
MATRICES = {
    "ångströms": table(DISTANCES),
    "nanometres": table(DISTANCES / 10, form="{:.6f}"),
    "distances up to 12": table(np.where(DISTANCES < 12, DISTANCES, 0)),
    "distances with unknowns": table(np.where(DISTANCES < 20, DISTANCES, np.nan), ","),
    "the whole protein, under its sequence": [TRYPSIN.sequence, *table(distance_matrix(CHAIN.backbone[:, CB]))],
    "scores on a high floor": table(3 + NEARNESS**4 * 300, form="{:.7f}"),
    "scores": table(NEARNESS, "\t", "{:.7e}"),
    "percent": table(100 * NEARNESS),
    "upper half": table(np.triu(NEARNESS), form="{:.7f}"),
    "lower half": table(np.tril(DISTANCES)),
    "a ragged triangle": table(row[: n + 1] for n, row in enumerate(DISTANCES)),
    "a ragged triangle without its diagonal": table(row[n + 1 :] for n, row in enumerate(DISTANCES[:-1])),
    "pandas' labels": [
        "," + ",".join(map(str, range(56))),
        *(f"{n},{row}" for n, row in enumerate(table(DISTANCES, ","))),
    ],
    "CCMpred's footer": [*table(NEARNESS, form="{:.7f}"), '#>META> {"workflow": []}'],
}


@pytest.mark.parametrize("form", MATRICES)
def test_every_matrix_gives_the_same_ranking(tmp_path, form):
    assert read(tmp_path, MATRICES[form]).pairs[:40].tolist() == PAIRS.tolist()


@pytest.mark.parametrize("save", ["text", "npy", "npz"])
def test_a_map_of_ones_and_zeros_lists_only_the_ones(tmp_path, save):
    path = tmp_path / f"x.{save}"
    contact = DISTANCES < 8
    {
        "text": lambda: np.savetxt(path, contact, "%d"),
        "npy": lambda: np.save(path, contact[..., None]),
        "npz": lambda: np.savez(path, contact),
    }[save]()
    assert sorted(read_contacts(path, SMALL).prediction.pairs.tolist()) == np.argwhere(np.triu(contact, 6)).tolist()


def test_a_matrix_with_two_readings_asks_and_takes_the_answer(tmp_path):
    two_maps = table(np.tril(DISTANCES) + np.triu(np.random.default_rng(0).random((56, 56))))
    with pytest.raises(Ambiguous, match="triangle="):
        read(tmp_path, two_maps)
    assert read(tmp_path, two_maps, triangle="lower").pairs[:40].tolist() == PAIRS.tolist()
    without_neighbours = table(np.triu(DISTANCES, 6))
    with pytest.raises(Ambiguous, match="values="):
        read(tmp_path, without_neighbours)
    assert read(tmp_path, without_neighbours, values="distances").pairs[:40].tolist() == PAIRS.tolist()


def test_a_matrix_of_a_part_needs_its_offset_and_one_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"matrix of 56 residues.*`offset`"):
        read(tmp_path, MATRICES["scores"], TRYPSIN)
    assert read(tmp_path, MATRICES["scores"], TRYPSIN, offset=10).pairs[:40].tolist() == (PAIRS + 10).tolist()
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, MATRICES["scores"][:40])


@pytest.mark.parametrize("rest", ["first", "last"])
def test_a_distogram_keeps_its_distances(tmp_path, rest):
    bins = np.eye(37, dtype=np.float16)[np.where(DISTANCES < 20, (DISTANCES.clip(2.5) - 2) // 0.5, 36).astype(int)]
    np.savez(tmp_path / "x.npz", dist=np.roll(bins, 1, -1) if rest == "first" else bins, omega=np.zeros((56, 56, 25)))
    contacts = read_contacts(tmp_path / "x.npz", SMALL).prediction
    assert np.array_equal(np.triu(contacts.matrix() > 0.5, 6), np.triu(DISTANCES < 8, 6))
    within = (DISTANCES > 4) & (DISTANCES < 20)
    assert np.abs(contacts.distogram.expected_distance() - DISTANCES)[within].max() <= 0.5


def test_arrays_that_are_no_prediction_are_named(tmp_path):
    np.savez(tmp_path / "a.npz", pae=DISTANCES)
    np.savez(tmp_path / "b.npz", dist=np.ones((56, 56, 37)))
    np.save(tmp_path / "c.npy", np.zeros((56, 20)))
    np.save(tmp_path / "d.npy", np.array([{}]), allow_pickle=True)
    for name, cause in {"a.npz": "“pae”", "b.npz": "logits", "c.npy": r"\(56, 20\)", "d.npy": "plain numbers"}.items():
        with pytest.raises(InputError, match=cause):
            read_contacts(tmp_path / name, SMALL)


def test_a_damaged_table_gives_its_undamaged_rows_or_a_message(tmp_path):
    outcomes = Counter()

    @settings(max_examples=200)
    @given(
        st.sampled_from(["plmc", "EVcouplings", "GREMLIN", "plmDCA"]), damage(["1", " ", ",", "-", "A", "\n", "é", ""])
    )
    def check(form, damaged):
        try:
            contacts = read(tmp_path, [damaged("\n".join(LISTS[form]))])
        except InputError as error:
            outcomes["refused"] += 1
            assert "x.txt" in str(error)
        else:
            outcomes["read"] += 1
            assert len({*map(tuple, PAIRS.tolist())} - {*map(tuple, contacts.pairs.tolist())}) <= 2

    check()
    assert min(outcomes["read"], outcomes["refused"]) >= 15


def test_a_shifted_list_is_questioned_with_or_without_its_sequence_and_never_moved_unasked(run, files):
    native = write_lines(files.folder / "native.pdb", atom_lines(range(10, 66), first=1))
    listed = write_lines(
        files.folder / "list.txt", [f"{i + 2} {j + 2} {1 - n / 99}" for n, (i, j) in enumerate(PAIRS) if j < 54]
    )
    command = ["evaluate", listed, native, "--json"]
    assert run(*command)[0] == 2
    status, _, message = run(*command, "--sequence", files.fasta)
    assert status == 2
    assert "--offset -1" in message
    assert "--offset 0" in message
    assert run("convert", listed, "--to", "rr", "--sequence", files.fasta, "--out", files.folder / "x.rr")[0] == 0
    assert "--offset -1" in run("evaluate", files.folder / "x.rr", native)[2]
    moved, kept = (json.loads(run(*command, "--sequence", files.fasta, "--offset", n)[1]) for n in (-1, 0))
    assert moved["precision"]["all"]["L/2"] == 100 > 80 > kept["precision"]["all"]["L/2"]


def test_a_list_with_letters_needs_no_sequence(run, files):
    listed = write_lines(files.folder / "list.txt", rows("{i} {a} {j} {b} 0 {p}", 501))
    report = json.loads(run("evaluate", listed, files.native, "--json")[1])
    assert (report["L"], report["precision"]["all"]["L/10"]) == (223, 100)
