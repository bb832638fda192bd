"""The training of the network, on the example and the smallest ESM-2."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from contactscope.model import geometry
from contactscope.model.alphabet import encode
from contactscope.predictors.fusion.esm_features import esm_features, weighted_mean
from contactscope.predictors.fusion.esm_weights import load_encoder
from contactscope.predictors.fusion.network import Features
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from lab.data.keyed_cache import key_of
from lab.data.search_profile_chains import query_columns
from lab.fusion import batched_esm
from lab.fusion import inputs as fusion_inputs
from lab.fusion import loss as fusion_loss
from lab.fusion import train as train_fusion
from lab.fusion.batched_esm import BatchedEncoder, FamilyMean, LearnedProjection
from lab.fusion.cache import Entry, cache_alignment
from lab.fusion.examples import Example, stretches
from lab.fusion.inputs import batch_of
from lab.fusion.learner import Learner
from lab.fusion.readings import Readings, drawn_from, laid_out, mutated
from lab.fusion.sampling import PHASES, Draw, Sampler, Variant, cut_in_two
from tests.support.samples import CHAIN, TRYPSIN, planted_alignment
from tests.support.small_models import small_fusion_model


def example_of(length):
    local = {"secondary": "C" * length, "accessibility": np.full(length, 0.3)}
    chain = SimpleNamespace(sequence=TRYPSIN.sequence[:length], backbone=CHAIN.backbone[:length], **local)
    return Example(chain, slice(0, length), "cluster", is_searched=False)


def test_a_hit_is_laid_on_the_columns_of_its_query():
    assert query_columns(3, 10, "AC--DEF", "AGKKD-Y") == "--AGD-Y---"


@given(st.integers(1, 2000))
def test_stretches_cover_their_chain(length):
    assert {position for span in stretches(length) for position in range(span.start, span.stop)} == set(range(length))


@given(st.integers(16, 200), st.integers(40, 240), st.integers(0, 99))
def test_a_chain_is_cut_into_two_unbroken_stretches_that_do_not_meet(spare, size, seed):
    crop, second_start = cut_in_two(size + spare, size, np.random.default_rng(seed))
    first, second = np.split(crop, [second_start])
    assert (np.diff(first) == 1).all()
    assert (np.diff(second) == 1).all()
    assert np.abs(first[:, None] - second).min() > 16
    assert min(len(first), len(second)) > size / 3 - 1
    assert crop.min() >= 0
    assert crop.max() < size + spare
    assert len(crop) == size


def test_a_degraded_sequence_has_about_its_share_of_changes():
    codes = encode(TRYPSIN.sequence.replace("G", "") * 10)
    assert (mutated(codes, 0.3, np.random.default_rng(0)) != codes).mean() == pytest.approx(0.3, abs=0.03)


def test_drawn_rows_follow_their_profile():
    rng = np.random.default_rng(0)
    profile = np.pad(rng.dirichlet(np.full(20, 0.3), 5), ((0, 0), (0, 1)))
    np.testing.assert_allclose(np.eye(21)[drawn_from(profile, 4000, rng)].mean(0), profile, atol=0.03)


def test_a_key_changes_with_each_thing_that_made_it():
    makers = [(fusion_loss, "ab", "c"), (fusion_inputs, "ab", "c"), (fusion_loss, "ab", "d")]
    assert len({key_of(*each) for each in makers * 2}) == 3


def test_batches_of_one_length_have_one_shape_and_use_an_alignment_once_it_is_cached(tmp_path):
    alignment = planted_alignment()
    rng = np.random.default_rng(0)
    entry = Entry(tmp_path / "alignment.pt", 100)
    example = example_of(alignment.length)
    sampler = Sampler([example], {example: entry}, PHASES[0], pairs=100_000)
    before = batch_of(sampler.draw(rng), rng)
    cache_alignment(alignment, entry.file)
    after = batch_of(sampler.draw(rng), rng)
    assert after.crops.packed_pair.any()
    assert not before.crops.packed_pair.any()
    assert all(one.shape == other.shape for both in zip(before[:3], after[:3]) for one, other in zip(*both))  # noqa: B905
    used = after.readings.owners[after.readings.weights.any(1)].tolist()
    assert len(set(used)) < min(len(used), len(after.crops.single)), "some crops have homologs, and some no ESM-2"


def test_training_reads_two_chains_and_their_homologs_as_predictions_do(esm_folder, monkeypatch):
    monkeypatch.setattr(batched_esm, "float_precision", lambda device: torch.float32)
    torch.manual_seed(0)
    family = [TRYPSIN.sequence[:40], TRYPSIN.sequence[50:90]]
    spans = (slice(0, 15), slice(15, 40))
    layouts = torch.from_numpy(np.stack([laid_out(encode(member), (0, 15)) for member in family], 1))
    readings = Readings(*layouts, owners=torch.tensor([1, 1]), weights=torch.rand(2, 40) + 0.1)
    embedding, heads = BatchedEncoder(esm_folder, CPU)(readings)
    projection = LearnedProjection(6, 20)
    projection.standardise([heads])
    embedding, attention, has_attention = FamilyMean()(embedding, projection(heads), readings, readings.chains[:, :40])

    assert has_attention.sum((1, 2)).tolist() == [0, 15**2 + 25**2]
    encoder = load_encoder(esm_folder, CPU, torch.float32, esm_folder, Job())
    for span in spans:
        members = esm_features(encoder, projection.exported(), [member[span] for member in family], Job())
        expected = weighted_mean(members, readings.weights[:, span])
        torch.testing.assert_close(embedding[1, span], expected.embedding, atol=1e-3, rtol=0)
        torch.testing.assert_close(attention[1, span, span], expected.compressed_attention(), atol=1e-3, rtol=0)


def test_the_true_direction_is_the_one_that_folding_reads():
    draw = Draw(example_of(30), np.arange(30), (0,), Variant.QUERY_ONLY, None, uses_esm=False)
    direction, rotation = fusion_loss.true_orientations(batch_of([draw], np.random.default_rng(0)).truth)
    frames, cb = geometry.frames(CHAIN.backbone), geometry.ideal_cb(CHAIN.backbone)
    np.testing.assert_allclose(direction[0, 3, 20], frames[3] @ (cb[20] - cb[3]) / np.linalg.norm(cb[20] - cb[3]), 1e-3)
    np.testing.assert_allclose(rotation[0, 3, 20].view(3, 3), frames[3] @ frames[20].T, atol=1e-5)


def test_training_lowers_the_loss_and_goes_on_from_its_checkpoint(esm_folder, tmp_path, monkeypatch):
    draws = [
        Draw(example_of(24), np.arange(24), (0,), Variant.QUERY_ONLY, None, uses_esm) for uses_esm in (True, False)
    ]
    samplers = [SimpleNamespace(draw=lambda rng: draws)] * len(PHASES)
    checkpoint = tmp_path / "checkpoint.pt"
    batch = batch_of(draws, np.random.default_rng(0))
    steps = []
    monkeypatch.setattr(train_fusion, "_WARM_UP_STEPS", 1)
    monkeypatch.setattr(train_fusion.Schedule, "progress", property(lambda _: len(steps) / 5))
    monkeypatch.setattr(Learner, "step", lambda self, batch, step=Learner.step: steps.append(step(self, batch)))

    @torch.no_grad()
    def loss(learner):
        learner.network.eval()
        return learner.losses(batch).sum().item()

    torch.manual_seed(0)
    learner, restored = (Learner(BatchedEncoder(esm_folder, CPU), 2 * 24**2) for _ in range(2))
    train_fusion.prepare(learner, samplers, from_shipped=False)
    untrained = loss(learner)
    train_fusion.train(learner, samplers, 1, checkpoint)
    assert loss(learner) < 0.9 * untrained
    train_fusion.train(restored, samplers, 1, checkpoint)
    assert torch.load(checkpoint)[1] == 6
    assert loss(restored) == pytest.approx(loss(learner), rel=0.05)


def test_training_starts_from_the_shipped_network_and_recycling_at_first_changes_nothing(esm_folder):
    shipped = small_fusion_model(esm_folder)
    draws = [Draw(example_of(24), np.arange(24), (0,), Variant.QUERY_ONLY, None, uses_esm=True)]
    batch = batch_of(draws, np.random.default_rng(0))
    learner = Learner(BatchedEncoder(esm_folder, CPU), 24**2)
    learner.standardise([batch])
    learner.start_from(shipped.network.state_dict(), shipped.projection._asdict())
    for own, expected in zip(learner.projection.exported(), shipped.projection, strict=True):
        torch.testing.assert_close(own, expected, atol=1e-4, rtol=0)
    features = Features(batch.crops.positions, batch.crops.single, batch.crops.packed_pair.float())
    with torch.no_grad():
        once = shipped.network(features, Job()).distance
        torch.testing.assert_close(learner.network.eval()(features, Job(), passes=3).distance, once)
        learner.network.recycling.read_pair.weight.fill_diagonal_(1)
        assert not learner.network(features, Job(), passes=2).distance.allclose(once, atol=0.1)


def test_a_training_that_is_told_to_stop_hands_over_its_checkpoint(esm_folder, tmp_path):
    draws = [Draw(example_of(24), np.arange(24), (0,), Variant.QUERY_ONLY, None, uses_esm=True)]
    samplers = [SimpleNamespace(draw=lambda rng: draws)] * len(PHASES)
    learner = Learner(BatchedEncoder(esm_folder, CPU), 24**2)
    stop = threading.Event()
    stop.set()
    saved = []
    train_fusion.train(learner, samplers, 3600, tmp_path / "checkpoint.pt", saved.append, stop)
    progress, step, _ = torch.load(tmp_path / "checkpoint.pt")
    assert (step, saved) == (1, [learner])
    assert 0 < progress < 1
