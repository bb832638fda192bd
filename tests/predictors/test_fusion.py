import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.distogram import CONTACT_BINS
from contactscope.predictors.fusion import alignment_features, fusion_model, windows
from contactscope.predictors.fusion.dense import Quantised, integer_dense
from contactscope.predictors.fusion.esm import Encoder
from contactscope.predictors.fusion.esm_features import diverse_homologs
from contactscope.predictors.fusion.esm_weights import load_encoder
from contactscope.predictors.fusion.fusion_model import FusionModel
from contactscope.predictors.fusion.inference import load_network
from contactscope.predictors.fusion.predict import first_map, predict
from contactscope.predictors.fusion.single_chain import predict_chain
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from contactscope.runtime.weights import WEIGHTS, load_weights
from tests.support.samples import SMALL, mutated, planted_alignment, random_sequence
from tests.support.small_models import ESM2_8M, small_fusion_model


def test_the_encoder_agrees_with_the_reference_implementation(esm_folder, tmp_path):
    transformers = pytest.importorskip("transformers")
    reference = transformers.EsmModel.from_pretrained(ESM2_8M.repository, attn_implementation="eager").eval()
    tokens = transformers.AutoTokenizer.from_pretrained(ESM2_8M.repository)(SMALL.sequence + "X", return_tensors="pt")
    with torch.no_grad():
        expected = reference(**tokens, output_attentions=True)
    # The reference reads its rotary frequencies from the checkpoint, where they are rounded.
    for precision, tolerance in ((torch.float32, 2e-3), (torch.bfloat16, 0.02), (torch.int8, 0.08)):
        seen = {}
        sequences = ["MKVLAAG", SMALL.sequence + "J"]
        state = load_encoder(esm_folder, CPU, precision, tmp_path, Job()).run(
            sequences, lambda layer, _, maps, seen=seen: seen.update({layer: maps}), Job()
        )[1]
        for ours, theirs in (
            (state, expected.last_hidden_state[0, 1:-1]),
            (seen[5], expected.attentions[5][0, :, 1:-1, 1:-1]),
        ):
            assert (ours - theirs).norm() / theirs.norm() < tolerance


def test_the_language_head_agrees_with_the_reference_implementation(esm_folder, tmp_path):
    transformers = pytest.importorskip("transformers")
    tokeniser = transformers.AutoTokenizer.from_pretrained(ESM2_8M.repository)
    with torch.no_grad():
        reference = transformers.EsmForMaskedLM.from_pretrained(ESM2_8M.repository).eval()
        logits = reference(**tokeniser(SMALL.sequence, return_tensors="pt")).logits[0, 1:-1]
    encoder = load_encoder(esm_folder, CPU, torch.float32, tmp_path, Job())
    (state,) = encoder.run([SMALL.sequence], lambda *_: None, Job())
    expected = logits[:, tokeniser.convert_tokens_to_ids(list(AMINO_ACIDS))].log_softmax(1)
    np.testing.assert_allclose(encoder.log_probabilities(state), expected, atol=0.05)


def test_the_int8_weights_are_made_once_and_again_if_damaged(esm_folder, tmp_path):
    def encoded(store):
        stages = set()
        notes = []
        job = Job(lambda stage, _: stages.add(stage), notes.append)
        (state,) = load_encoder(esm_folder, CPU, torch.int8, store, job).run([SMALL.sequence], lambda *_: None, Job())
        return state, bool(stages), notes

    first, was_made, _ = encoded(tmp_path)
    (file,) = tmp_path.iterdir()
    second, was_made_again, _ = encoded(tmp_path)
    assert was_made
    assert not was_made_again
    assert first.equal(second)
    file.write_bytes(file.read_bytes()[:-9])
    assert encoded(tmp_path)[0].equal(first)
    content = bytearray(file.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 4096] = bytes(4096)
    file.write_bytes(content)
    assert encoded(tmp_path)[0].equal(first)
    unstored, _, notes = encoded(file / "no folder can be here")
    assert unstored.equal(first)
    assert "could not be written" in notes[0]


@given(st.integers(1, 40), st.integers(1, 70), st.sampled_from([0, 1, 1000]))
def test_the_integer_layer_is_close_to_the_exact_one_whatever_the_constant_part(tokens, outputs, constant):
    generator = torch.Generator().manual_seed(tokens)
    weight, bias, varying = (
        torch.randn(size, generator=generator) for size in ((outputs, 96), (outputs,), (tokens, 96))
    )
    weight[0], varying[0] = 3, 2 * torch.arange(96).sign()  # the largest products that there can be
    centre = constant * torch.eye(96)[5]
    error = integer_dense(Quantised.of(weight, bias, centre))(varying + centre) - (varying + centre) @ weight.T - bias
    assert (error.abs() < 0.01 * torch.outer(varying.norm(dim=1), weight.norm(dim=1))).all()


def test_the_first_map_spares_the_full_prediction_its_query_and_changes_nothing(esm_folder, tmp_path, monkeypatch):
    model = small_fusion_model(esm_folder, tmp_path, precision=torch.int8)
    alignment = planted_alignment()
    passes = []
    monkeypatch.setattr(FusionModel, "load", lambda *_: model)
    run = Encoder.run
    monkeypatch.setattr(Encoder, "run", lambda *arguments: passes.append(arguments[1]) or run(*arguments))
    direct = predict(alignment, model, CPU, Job())
    assert len(first_map(alignment.query, CPU, Job()).pairs) == len(direct.pairs)
    np.testing.assert_array_equal(predict(alignment, model, CPU, Job()).scores, direct.scores)
    assert passes[len(passes) // 2 :] == passes[: len(passes) // 2]
    assert passes.count([alignment.query]) == 2
    assert not model.set_aside


def test_a_long_protein_is_read_in_windows_and_every_pair_gets_an_answer(esm_folder):
    alignment = planted_alignment()
    model = small_fusion_model(esm_folder)
    result, offline = (predict(alignment, each, CPU, Job(), window=32) for each in (model, None))
    far = windows.uncovered(56, 32)
    assert len(result.pairs) == 50 * 51 // 2
    assert result.parameters["homologs"] > 0
    assert f"No window covered the {far.sum() // 2} pairs" in result.notes[-1]
    np.testing.assert_allclose(result.matrix()[far], offline.matrix()[far], atol=1e-5)
    assert np.abs(result.matrix() - offline.matrix())[~far].max() > 0.01
    np.testing.assert_allclose(result.distogram.probabilities.sum(-1, dtype=float), 1, atol=2e-3)


def test_fragments_are_read_for_want_of_homologs_and_change_only_the_pairs_they_hold(esm_folder, monkeypatch):
    query = random_sequence(80, 5)
    model = small_fusion_model(esm_folder)
    alignments = [Alignment.from_rows([query, *(mutated(query, 0.4, seed) for seed in range(rows))]) for rows in (1, 2)]
    in_fragments = [predict(each, model, CPU, Job()) for each in alignments]
    monkeypatch.setattr("contactscope.predictors.fusion.fusion_model.fragments", lambda _: [])
    change, with_homologs = (
        np.abs(result.matrix() - predict(each, model, CPU, Job()).matrix())
        for result, each in zip(in_fragments, alignments, strict=True)
    )
    assert change[:60, :60].max() > 1e-3
    assert change[:20, 60:].max() < 1e-6
    assert with_homologs.max() < 1e-6
    np.testing.assert_allclose(in_fragments[0].distogram.probabilities.sum(-1, dtype=float), 1, atol=2e-3)


@pytest.mark.parametrize(
    ("confidence", "is_sure", "homologs"),
    [([0.9], True, 0), ([0.9], False, 4), ([0.1, 0.8], True, 4), ([0.1], True, 10)],
)
def test_homologs_are_read_only_as_far_as_they_are_needed(esm_folder, monkeypatch, confidence, is_sure, homologs):
    familiarities = itertools.cycle(confidence)
    monkeypatch.setattr(FusionModel, "familiarity", lambda *_: next(familiarities))
    monkeypatch.setattr(fusion_model, "_SHORTEST_TRIED", 0)
    monkeypatch.setattr(fusion_model, "unsure_stretches", lambda *_: np.full(len(SMALL), not is_sure))
    alignment = Alignment.from_rows([SMALL.sequence, *(mutated(SMALL.sequence, 0.4, seed) for seed in range(14))])
    assert predict(alignment, small_fusion_model(esm_folder), CPU, Job()).parameters["homologs"] == homologs


@pytest.mark.parametrize(("deep", "sure", "homologs"), [(5, 0, 0), (50, 0, 4), (5, 1, 4)])
def test_a_short_query_is_read_alone_only_if_deep_and_sure(esm_folder, monkeypatch, deep, sure, homologs):
    monkeypatch.setattr(fusion_model, "_SURE_SHORT_STRETCH", sure)
    monkeypatch.setattr(FusionModel, "familiarity", lambda *_: 0.9)
    monkeypatch.setattr(fusion_model, "_DEEP", deep)
    alignment = Alignment.from_rows([SMALL.sequence, *(mutated(SMALL.sequence, 0.4, seed) for seed in range(14))])
    assert predict(alignment, small_fusion_model(esm_folder), CPU, Job()).parameters["homologs"] == homologs


def test_a_homolog_counts_by_how_well_it_is_known(esm_folder, monkeypatch):
    model = small_fusion_model(esm_folder)
    homolog = mutated(SMALL.sequence, 0.4, 0)
    alignment = Alignment.from_rows([SMALL.sequence, homolog, mutated(SMALL.sequence, 0.4, 1)])
    query_alone, known = model.encode([SMALL.sequence, homolog], Job())
    monkeypatch.setattr(
        FusionModel, "familiarity", lambda _, esm: float(esm.embedding.allclose(known.embedding, 0, 1e-3))
    )
    mean = predict_chain(alignment, model, CPU, Job(), window=100).esm
    assert mean.embedding.allclose(known.embedding, 0, 1e-3)
    assert not mean.embedding.allclose(query_alone.embedding, 0, 0.1)


@given(st.integers(7, 260), st.integers(16, 102))
def test_windows_and_tiles_hold_every_pair(length, size):
    held = np.zeros((length, length), bool)
    for part in windows.windows(length, size) + windows.tiles(length, size):
        assert len(part) <= size
        held[np.ix_(part, part)] = True
    assert held.all()


@pytest.mark.parametrize("sequence", [random_sequence(81, 3), "MKBJOUXZ", "AAAAAAA"])
def test_a_sequence_alone_gets_a_consistent_prediction(sequence):
    result = predict(Alignment.from_rows([sequence]), None, CPU, Job())
    probabilities = result.distogram.probabilities[..., :CONTACT_BINS].sum(-1, dtype=float)
    np.testing.assert_allclose(probabilities[*result.pairs.T], result.scores, atol=2e-3)
    assert len(result.local.states) == len(sequence)
    assert ("too weak to trust" in " ".join(result.notes)) == (len(sequence) == 81)


def test_homologs_are_diverse_and_cover_the_query():
    far = mutated(SMALL.sequence, 0.55, 1)
    rows = [SMALL.sequence, SMALL.sequence, far, far, "-" * 30 + far[30:], mutated(SMALL.sequence, 0.3, 2)]
    assert sorted(diverse_homologs(Alignment.from_rows(rows), 5)) == [2, 5]


def test_the_shipped_weights_fit_the_network_and_their_budgets():
    channels = load_weights("attention-projection")["weight"].shape[1]
    assert load_network(CPU).pairs.read_attention.in_features == channels
    sizes = {file.stem: file.stat().st_size for file in WEIGHTS.iterdir()}
    networks = sum(sizes.pop(name) for name in ("fusion", "attention-projection"))
    assert networks < 25e6
    assert sum(sizes.values()) < 20e6


def test_a_stretch_is_unsure_if_it_has_a_fold_and_few_rows_and_its_contacts_are_vague(monkeypatch):
    ordered, with_tail = np.zeros(180), 0.95 * (np.arange(180) >= 120)
    alone = np.ones(180)
    probabilities = 0.9 * np.eye(180, k=20)
    assert not fusion_model.unsure_stretches(probabilities, ordered, alone).any()
    assert fusion_model.unsure_stretches(0.4 * probabilities, ordered, alone).all()
    probabilities[120:, 120:] = 0.2
    assert np.array_equal(fusion_model.unsure_stretches(probabilities, ordered, alone), np.arange(180) >= 120)
    assert not fusion_model.unsure_stretches(probabilities, with_tail, alone).any()
    assert fusion_model.unsure_stretches(probabilities, ordered, 2000 * alone).any()
    monkeypatch.setattr(fusion_model, "_SHORTEST_TRIED", 180)
    assert not fusion_model.unsure_stretches(probabilities, ordered, 2000 * alone).any()


def test_only_the_fragments_that_hold_an_unknown_stretch_are_read(esm_folder, monkeypatch):
    query = random_sequence(80, 5)
    passes = []
    run = Encoder.run
    monkeypatch.setattr(Encoder, "run", lambda *arguments: passes.append(arguments[1]) or run(*arguments))
    monkeypatch.setattr(FusionModel, "may_suffice", lambda *_: True)
    monkeypatch.setattr(fusion_model, "unsure_stretches", lambda *_: np.arange(80) >= 65)
    predict(Alignment.from_rows([query]), small_fusion_model(esm_folder), CPU, Job())
    assert passes == [[query], [query[20:], query[40:]]]


@pytest.mark.parametrize("block_size", [16, 384])
def test_the_inverse_by_way_of_few_rows_gives_the_same_features(monkeypatch, block_size):
    alignment = Alignment.from_rows([SMALL.sequence, *(mutated(SMALL.sequence, 0.4, seed) for seed in range(40))])
    rows = alignment_features.WeightedRows.of(alignment, Job())
    monkeypatch.setattr("contactscope.coevolution.inverse._BLOCK_SIZE", block_size)
    features = []
    for low_rank in (0, 100):
        monkeypatch.setattr(alignment_features, "_LOW_RANK", low_rank)
        features.append(alignment_features.pair_features(rows, Job()))
    assert not features[0].equal(features[1])
    np.testing.assert_allclose(*features, atol=2e-3)


def test_attention_that_is_summed_in_bands_is_that_of_the_whole(esm_folder, monkeypatch):
    model = small_fusion_model(esm_folder)
    (whole,) = model.encode([SMALL.sequence], Job())
    monkeypatch.setattr("contactscope.predictors.fusion.esm_features._CPU_BAND_ROWS", 17)
    (in_bands,) = model.encode([SMALL.sequence], Job())
    np.testing.assert_allclose(in_bands.attention, whole.attention, atol=1e-4)
    assert not whole.attention[0, 1].allclose(whole.attention[0, 30], atol=1e-3)
