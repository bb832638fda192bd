import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyhmmer.easel import DigitalSequenceBlock
from pyhmmer.plan7 import Pipeline

from contactscope.runtime.job import Job
from contactscope.search import chunks
from contactscope.search.chunks import AMINO, Chunk, numbered_sequence, read_chunks, row_name
from contactscope.search.matches import build_profile
from contactscope.search.prefilter import Prefilter, best_diagonals, circular_scores
from tests.support.samples import mutated, random_sequence


@pytest.mark.parametrize("columns", [1, 62, 63, 64, 150])
def test_the_vector_kernel_equals_the_plain_recurrence(columns):
    rng = np.random.default_rng(columns)
    scores = rng.integers(-9, 7, (29, columns))
    lengths = rng.integers(1, 400, 25)
    codes = rng.integers(29, size=lengths.sum(), dtype=np.uint8)
    starts = np.cumsum(lengths) - lengths
    codes[: lengths[0]] = np.resize(scores.argmax(0), lengths[0])  # perfect matches, one after another
    expected = []
    for start, length in zip(starts, lengths, strict=True):
        sums = np.zeros(columns + 1, int)
        best = 0
        for code in codes[start : start + length]:
            sums[1:] = np.maximum(sums[:-1] + scores[code], 0)
            best = max(best, sums.max())
        expected.append(min(best, 255))
    assert best_diagonals(circular_scores(scores), codes, np.append(starts, len(codes))).tolist() == expected


@pytest.mark.parametrize("length", [30, 200])
def test_it_passes_what_hmmers_first_filter_passes_and_little_else(length):
    query = random_sequence(length, 1)
    sequences = [random_sequence(20 + seed % 500, seed + 2) for seed in range(1500)]
    sequences += [mutated(query, 0.8, seed) for seed in range(40)]
    chunk, _ = Chunk.parse("".join(f">s\n{sequence}\n" for sequence in sequences).encode())
    profile = build_profile(query, [])
    records = DigitalSequenceBlock(
        AMINO, [numbered_sequence(index, chunk.residues(index)) for index in range(len(sequences))]
    )
    only_first_filter = Pipeline(AMINO, bias_filter=False, F2=1, F3=1, E=1e9)
    passed_by_hmmer = {int(hit.name) for hit in only_first_filter.search_hmm(profile, records)}
    passed = set(np.flatnonzero(Prefilter(profile).p_values(chunk) <= 0.02).tolist())
    assert len(passed_by_hmmer) > 15
    assert passed_by_hmmer <= passed
    assert len(passed) < 2.5 * len(passed_by_hmmer)


@given(
    st.lists(
        st.tuples(st.text("ab|>é", min_size=1, max_size=5), st.text("ACDWXUZ", min_size=1, max_size=40)), min_size=1
    ),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    st.integers(1, 50),
    st.integers(300, 400),
)
def test_records_survive_any_wrapping_and_chunking(tmp_path_factory, records, ending, width, size):
    lines = []
    for name, sequence in records:
        lines += [f">{name} a > b", *(sequence[at : at + width].lower() for at in range(0, len(sequence), width))]
    file = tmp_path_factory.getbasetemp() / "wrapped.fasta"
    file.write_bytes((ending.join(lines) + "*").encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "_CHUNK_BYTES", size)
        whole = Chunk.joined([Chunk.parse(text)[0] for text in read_chunks(file, Job())])
    backwards = whole.take(np.arange(len(whole.lengths))[::-1])
    found = [
        (row_name(backwards.header(at), 1, 2), AMINO.decode(backwards.residues(at))) for at in range(len(whole.lengths))
    ]
    assert found == [(f"{name}/1-2", sequence) for name, sequence in reversed(records)]
