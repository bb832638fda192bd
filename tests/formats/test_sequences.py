import gzip
import textwrap
from collections import Counter

import pytest
from Bio.SeqUtils import seq3
from hypothesis import given, settings
from hypothesis import strategies as st

from contactscope.formats.sequences.reading import BadRecord, parse_sequences, read_sequences
from contactscope.inputs.entries import read_one_target
from contactscope.model.target import format_residues, parse_residues, safe_name
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import zstd
from tests.support.samples import SMALL, damage, random_sequence

SEQUENCE = SMALL.sequence
NUMBERED = "\n".join(f"{at + 1:>6} {' '.join(textwrap.wrap(SEQUENCE[at : at + 30], 10))}" for at in (0, 30))


@given(
    body=st.sampled_from([SEQUENCE, SEQUENCE.lower(), SEQUENCE + "*", NUMBERED, textwrap.fill(SEQUENCE, 7) + "\n\n"]),
    header=st.sampled_from([">α-chain Müller\n", "\n; note\n> α-chain\n"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    pack=st.sampled_from([bytes, gzip.compress, zstd.compress]),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path_factory, body, header, ending, encoding, pack):
    content = (header + body).replace("\n", ending).encode(encoding)
    path = tmp_path_factory.mktemp("s") / "x.txt"
    path.write_bytes(pack(content))
    target = read_one_target(path)
    assert (target.id, target.sequence) == ("α-chain", SEQUENCE)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_keep_the_sequence(tmp_path, encoding):
    (tmp_path / "x.fa").write_bytes(f">one Müller 上\r\n{SEQUENCE}\r\n".encode(encoding, "replace"))
    assert [(each.id, each.sequence) for each in read_sequences(tmp_path / "x.fa")] == [("one", SEQUENCE)]


ENTRIES = {
    "UniProt": "ID   ONE   Reviewed;   56 AA.\nDE   RecName: Full=Trypsin;\n"
    f"SQ   SEQUENCE   56 AA;  1 MW;\n     {SEQUENCE}\n//\n",
    "GenPept": "LOCUS       ONE                       56 aa            linear   MAM 01-JAN-2020\nDEFINITION  Trypsin.\n"
    f"ORIGIN      \n        1 {' '.join(textwrap.wrap(SEQUENCE.lower(), 10))}\n//\n",
    "PIR": f">P1;ONE\nTrypsin\n{textwrap.fill(SEQUENCE, 30)}*\n",
    "PIR with an upper-case title": f">P1;ONE\nTRYPSIN\n{SEQUENCE}*\n",
    "PIR with no title": f">P1;ONE\n{textwrap.fill(SEQUENCE, 30)}*\n",
    "a title": f"Trypsin like protein\n{SEQUENCE}\n",
    "a lower-case title": f"kinase\n{textwrap.fill(SEQUENCE, 30)}\n",
    "an upper-case title": f"HEAT SHOCK PROTEIN\n{SEQUENCE}\n",
    "a very long title": f"Phosphoribosylaminoimidazole synthetase\n{SEQUENCE}\n",
    "a peptide's three-letter codes": f"H-{'-'.join(map(seq3, SEQUENCE))}-OH",
    "PIR in lower case, with no title": f">P1;ONE\n{textwrap.fill(SEQUENCE.lower(), 30)}",
    "an accession": f"P00760\n{NUMBERED}\n",
    "a title as wide as the blocks": f"Ferredoxin\n{NUMBERED}\n",
    "UniProt's ruler": f"        10         20         30\n{' '.join(textwrap.wrap(SEQUENCE, 10))}\n",
    "three-letter codes": textwrap.fill(" ".join(seq3(letter) for letter in SEQUENCE), 64),
    "joined three-letter codes": f">ONE\n{seq3(SEQUENCE).upper()}",
}


@pytest.mark.parametrize("form", ENTRIES)
def test_every_form_gives_the_same_residues(tmp_path, form):
    (tmp_path / "ONE.txt").write_text(ENTRIES[form])
    target = read_one_target(tmp_path / "ONE.txt")
    assert (target.id, target.sequence) == ("ONE", SEQUENCE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"KINASE\n{SEQUENCE}", "“KINASE”, which may be a name"),
        (f"mine {SEQUENCE}", "“mine”"),
        (f">a\nBos taurus\n{SEQUENCE}", "“Bos”"),
        (f">a\n{SEQUENCE}\nsent with a letter", "“sent”"),
        (f">a\nA KINASE THAT ACTS\n{SEQUENCE}", "“A”"),
        (f">a\nORIGIN\n{NUMBERED}", "“ORIGIN”"),
        (f">a\n{SEQUENCE}\nseq2\n{SEQUENCE}", "“seq2”"),
        (f">a\nKRAS\n{SEQUENCE}", "“KRAS”"),
        (f">a\n{SEQUENCE}\n56 AA", "“AA”"),
        (f">a\nNH2-{SEQUENCE}-COOH", "“NH2”"),
        (f">a\n{SEQUENCE}\n{'CCCHHHHEEEE' * 5}C", "“CCCH"),
        (f">a\n{seq3(SEQUENCE[:30])}Foo{seq3(SEQUENCE[30:])}", "three-letter codes, but has “FOO”"),
        (f"{SEQUENCE[:30]}\n{SEQUENCE}", "several proteins"),
        (ENTRIES["UniProt"][:-20], "cut short"),
        (ENTRIES["GenPept"][:-20], "lacks part"),
    ],
    ids=range(15),
)
def test_words_never_become_residues(tmp_path, text, cause):
    (tmp_path / "x.fa").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_one_target(tmp_path / "x.fa")


@pytest.mark.parametrize("lines", [["MHHHHHH", SEQUENCE], [SEQUENCE, "GCUG"], [SEQUENCE[:50], "lewkd"]])
def test_short_lines_of_residues_are_no_words(lines):
    assert parse_sequences([">a", *lines], "text")[0].sequence == "".join(lines).upper()


@pytest.mark.parametrize("variant", ["mhhhhhh" + SEQUENCE, SEQUENCE[:9] + "-" + SEQUENCE[10:]])
def test_a_series_of_variants_is_no_alignment(variant):
    assert len(parse_sequences([">a", SEQUENCE, ">b", variant, ">c", SEQUENCE], "text")) == 3


def test_a_bare_sequence_is_named_after_its_file_and_keeps_unusual_letters(tmp_path):
    (tmp_path / "mine.txt").write_text("MKBJOUXZLV\nWW")
    target = read_one_target(tmp_path / "mine.txt")
    assert (target.id, target.sequence) == ("mine", "MKBJOUXZLVWW")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (">a\nATGGCGTACGTTAGCNNACGT", "DNA"),
        (">a\n", "0 residues"),
        (">a\nMKVLW*AAEEK", "stop"),
        (">a\n" + "MKVLW" * 7000, "limit of 2,500"),
        (">a\nMKVLWAAEE\n" * 10_001, "10,000 records"),
    ],
    ids=lambda value: value[:12],
)
def test_unusable_input_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "x.fa").write_text(text)
    with pytest.raises(InputError, match=f"x.fa.*{cause}"):
        read_one_target(tmp_path / "x.fa")


@pytest.mark.parametrize("pack", [gzip.compress, zstd.compress], ids=["gzip", "Zstandard"])
def test_a_file_that_unpacks_past_the_limit_or_is_cut_short_is_refused(tmp_path, pack):
    (tmp_path / "bomb.gz").write_bytes(pack(b"A" * 10**7) * 300)
    with pytest.raises(InputError, match="over 64 MB"):
        read_sequences(tmp_path / "bomb.gz")
    (tmp_path / "cut.gz").write_bytes(pack(SEQUENCE.encode())[:-12])
    with pytest.raises(InputError, match="cut short"):
        read_sequences(tmp_path / "cut.gz")


def test_ids_are_safe_and_unique_and_a_bad_record_stands_alone():
    headers = ["../x", "X", "sp|P1|A_B more", "=1+1", "con", "<b>x</b>"]
    entries = parse_sequences([*(line for each in headers for line in (f">{each}", SEQUENCE)), ">short", "MK"], "text")
    assert [each.id for each in entries] == ["x", "X_2", "sp_P1_A_B", "1_1", "_con", "b_x_b", "short"]
    assert [isinstance(each, BadRecord) for each in entries] == [False] * 6 + [True]


@given(st.text())
def test_any_text_makes_one_harmless_file_name(text):
    name = safe_name(text)
    assert name[0] not in ".-"
    assert not set(name) & set('/\\:*?"<>| \n\0')
    assert len(name.encode()) < 255


def test_a_damaged_file_gives_its_undamaged_records_or_a_message():
    clean = {name: random_sequence(40, seed) for seed, name in enumerate(["one", "two", "three", "four"])}
    text = "".join(f">{name} text\n{textwrap.fill(sequence, 25)}\n" for name, sequence in clean.items())
    outcomes = Counter()

    @settings(max_examples=150)
    @given(damage([*"ACw>*- 1\tx#é\n", ""]))
    def check(damaged):
        try:
            entries = parse_sequences(damaged(text).splitlines(), "text")
        except InputError as error:
            outcomes["refused"] += 1
            assert str(error).startswith("text")
            return
        targets = [entry for entry in entries if not isinstance(entry, BadRecord)]
        outcomes["read" if targets == entries else "refused"] += 1
        assert all(target.sequence.isalpha() and target.sequence.isupper() for target in targets)
        assert sum(clean.get(target.id) == target.sequence for target in targets) >= 2

    check()
    assert min(outcomes["read"], outcomes["refused"]) >= 15


def test_a_name_with_a_range_gives_the_numbering():
    fits, too_long = parse_sequences([">P1/30-85 text", SEQUENCE, ">P1/30-310", SEQUENCE], "text")
    assert (fits.numbering[0], fits.numbering[-1], too_long.numbering[0]) == ("30", "85", "1")


def test_residue_ranges():
    assert format_residues(parse_residues(" 2-4, 9 ,7–8", 10)) == "2-4,7-9"
    for wrong in ("0-3", "5-2", "3-11", "a"):
        with pytest.raises(InputError, match="1-10"):
            parse_residues(wrong, 10)


def test_an_alignment_is_not_read_as_sequences(tmp_path):
    (tmp_path / "x.fa").write_text(">a\nMKV-LWAAEE\n>b\nMK--LWAAEE")
    with pytest.raises(InputError, match=r"x\.fa.*alignment"):
        read_sequences(tmp_path / "x.fa")
