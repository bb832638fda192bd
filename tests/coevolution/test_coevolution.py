import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from contactscope.coevolution import potts
from contactscope.coevolution.direct_coupling import gaussdca
from contactscope.coevolution.graphical_lasso import GraphicalLasso
from contactscope.coevolution.inverse import negative_inverse_
from contactscope.coevolution.one_hot import OneHotAlignment
from contactscope.coevolution.psicov import psicov
from contactscope.coevolution.statistics import Statistics, diagonal_blocks, pair_frequencies
from contactscope.coevolution.weights import effective_rows, sequence_weights
from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.model.methods import COEVOLUTION, METHODS
from contactscope.runtime.devices import CPU
from contactscope.runtime.errors import Cancelled
from contactscope.runtime.job import Job
from tests.support.samples import PLANTED, planted_alignment

NAMES = [name for name, method in METHODS.items() if method.group == COEVOLUTION]


@pytest.fixture(scope="module")
def statistics():
    return Statistics.of(planted_alignment().codes, Job())


def best_pairs(scores):
    return {(i, j) for i, j in ContactMap.from_matrix("x", scores.matrix).pairs[: len(PLANTED)].tolist()}


@pytest.mark.parametrize("name", NAMES)
def test_planted_couplings_are_recovered(statistics, name):
    scores = METHODS[name].load()(statistics, CPU, Job())
    assert scores.complete
    assert best_pairs(scores) == PLANTED


@pytest.mark.parametrize("name", NAMES)
def test_cancel_stops_a_method_under_way(statistics, name):
    job = Job(lambda stage, fraction: fraction > 0.2 and job.stop.set())
    with pytest.raises(Cancelled):
        METHODS[name].load()(statistics, CPU, job)


@pytest.mark.parametrize("name", NAMES)
def test_identical_rows_and_empty_columns_give_no_infinities(name):
    codes = np.tile(planted_alignment().codes[0, :20], (30, 1))
    codes[:, 3] = 20
    scores = METHODS[name].load()(Statistics.of(codes, Job()), CPU, Job()).matrix
    assert np.isfinite(np.delete(np.delete(scores, 3, 0), 3, 1)).all()


@given(st.integers(1, 600), st.integers(1, 140), st.booleans())
def test_weights_equal_a_direct_count(rows, length, gaps_match):
    letters = np.random.default_rng(rows).choice(np.frombuffer(b"AAAAC-", np.uint8), (rows, length))
    differ = ((letters[:, None] != letters) | ((letters == ord("-")) & (not gaps_match))).sum(2)
    np.fill_diagonal(differ, 0)
    limits = [length // 2 + 1, length // 3 + 1]
    expected = [1 / (differ < limit).sum(1) for limit in limits]
    np.testing.assert_allclose(sequence_weights(letters, limits, Job(), gaps_match), expected, rtol=1e-6)


def test_weights_out_of_time_are_estimated_and_said_to_be(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    letters = np.arange(4, dtype=np.uint8).repeat(1000)[:, None]
    notes = []
    assert sequence_weights(letters, [1], Job(on_note=notes.append, deadline=0)).sum() == pytest.approx(4, rel=0.05)
    assert "estimated" in notes[0]


@pytest.fixture
def small_alignment():
    """Returns 60 rows of 8 columns as a OneHotAlignment, as a dense (60, 8, 21) array, and their weights."""
    rng = np.random.default_rng(0)
    codes = rng.choice([0, 1, 2, 7, 20], (60, 8)).astype(np.uint8)
    weights = rng.random(60).astype(np.float32)
    dense = torch.eye(21).double()[codes.astype(int)]
    return OneHotAlignment(codes, weights, CPU), dense, torch.tensor(weights).double()


def test_pair_frequencies_equal_the_dense_product(small_alignment):
    sparse, dense, weights = small_alignment
    expected = dense.flatten(1).T * weights @ dense.flatten(1) / weights.sum()
    np.testing.assert_allclose(pair_frequencies(sparse, Job()), expected, atol=1e-6)


def test_the_gradient_matches_finite_differences(small_alignment):
    sparse, dense, weights = small_alignment
    torch.manual_seed(0)

    def random_point():
        couplings = 0.1 * torch.randn(168, 168)
        diagonal_blocks(couplings, 8).zero_()
        return torch.randn(8, 21), couplings + couplings.T

    def loss(fields, couplings):
        logits = fields + ((dense - sparse.frequencies).flatten(1) @ couplings).view(60, 8, 21)
        fit = (logits.log_softmax(-1) * dense).sum((1, 2)) @ weights
        return float(0.01 * fields.square().sum() + 1.4 * couplings.square().sum() / 2 - fit)

    penalty = potts.Penalty(0.01, torch.full((8, 8), 1.4))
    fields, couplings = random_point()
    gradient = torch.empty(168, 168)
    value, field_gradient = potts.objective(sparse, penalty, fields, couplings, gradient, Job())
    assert value == pytest.approx(loss(fields.double(), couplings.double()), rel=1e-4)
    for _ in range(4):
        field_direction, coupling_direction = (part.double() for part in random_point())
        ahead = loss(fields + 1e-5 * field_direction, couplings + 1e-5 * coupling_direction)
        behind = loss(fields - 1e-5 * field_direction, couplings - 1e-5 * coupling_direction)
        derivative = (field_gradient * field_direction).sum() + (gradient * coupling_direction).sum() / 2
        assert float(derivative) == pytest.approx((ahead - behind) / 2e-5, abs=0.1)


def test_the_first_step_has_the_objective_in_closed_form(small_alignment):
    sparse = small_alignment[0]
    penalty = potts.Penalty(0.01, torch.full((8, 8), 1.4))
    fields = torch.randn(8, 21, generator=torch.Generator().manual_seed(0))
    gradient = torch.empty(168, 168)
    expected = (*potts.objective(sparse, penalty, fields, torch.zeros(168, 168), gradient, Job()), gradient)
    covariance = pair_frequencies(sparse, Job()) - torch.outer(*[sparse.frequencies.flatten()] * 2)
    for found, value in zip(potts._uncoupled_objective(sparse, penalty, fields, covariance), expected, strict=True):
        np.testing.assert_allclose(found, value, atol=0.02)


def test_the_blocked_inverse():
    rows = torch.randn(1200, 900, generator=torch.Generator().manual_seed(0))
    matrix = rows.T @ rows / 1200 + 0.05 * torch.eye(900)
    np.testing.assert_allclose(negative_inverse_(matrix.clone(), Job()), -matrix.double().inverse(), atol=1e-4)


def admm(sample, penalties):
    """An independent solver of the graphical lasso (Boyd et al. 2011, section 6.5)."""
    sparse = np.eye(len(sample))
    dual = np.zeros_like(sample)
    for _ in range(1500):
        values, vectors = np.linalg.eigh(sparse - dual - sample)
        shifted = vectors * (values + np.sqrt(values**2 + 4)) / 2 @ vectors.T + dual
        sparse = np.sign(shifted) * np.maximum(np.abs(shifted) - penalties, 0)
        dual = shifted - sparse
    return sparse


def test_the_graphical_lasso_matches_an_independent_solver_along_a_path():
    rng = np.random.default_rng(0)
    groups = np.arange(20) // 2
    sample = np.corrcoef((rng.normal(size=(200, 20)) @ (np.eye(20) + 0.25 * rng.normal(size=(20, 20)))).T)
    lasso = GraphicalLasso(sample.astype(np.float32), groups, tolerance=1e-3)
    forbidden = (groups[:, None] == groups) & ~np.eye(20, dtype=bool)
    for penalty in (0.6, 0.3, 0.05, 0.1):
        assert lasso.solve(penalty, Job())
        np.testing.assert_allclose(lasso.precision(), admm(sample, np.where(forbidden, 1e9, penalty)), atol=5e-3)


@pytest.mark.parametrize(
    ("least_penalty", "setting"),
    [(1, "penalty 0.01, not converged"), (0.01, "penalty 0.01"), (0.005, "penalty 0.005"), (0, "density 0.03")],
)
def test_each_psicov_fallback_is_reached(statistics, monkeypatch, least_penalty, setting):
    monkeypatch.setattr(
        "contactscope.coevolution.psicov._SECOND_PENALTY", 0.005
    )  # this alignment is dense before 0.001
    solve = GraphicalLasso.solve

    def solve_until_time_runs_out(lasso, penalty, job, max_density):
        return solve(lasso, penalty, job if penalty >= least_penalty else Job(deadline=0), max_density)

    monkeypatch.setattr(GraphicalLasso, "solve", solve_until_time_runs_out)
    scores = psicov(statistics, CPU, Job())
    assert (scores.parameters["setting"], scores.complete) == (setting, least_penalty == 0)
    assert least_penalty == 1 or best_pairs(scores) == PLANTED


@pytest.mark.parametrize("mutated_share", [0, 0.1])
def test_psicov_on_rows_that_are_alike_solves_only_a_small_problem(monkeypatch, mutated_share):
    solve = GraphicalLasso.solve
    edges = []

    def recording(lasso, *arguments):
        is_solved = solve(lasso, *arguments)
        edges.append(np.count_nonzero(lasso.precision()))
        return is_solved

    monkeypatch.setattr(GraphicalLasso, "solve", recording)
    rng = np.random.default_rng(0)
    codes = np.where(rng.random((9, 76)) < mutated_share, rng.integers(20, size=(9, 76)), rng.integers(20, size=76))
    assert psicov(Statistics.of(codes.astype(np.uint8), Job()), CPU, Job()).complete
    assert 0 < max(edges) < 0.01 * (21 * 76) ** 2


def test_rows_that_gaussdca_drops_change_nothing(statistics):
    nearly_empty = np.full((300, statistics.codes.shape[1]), 20, np.uint8)
    nearly_empty[:, :3] = statistics.codes[:300, :3]
    padded = Statistics.of(np.vstack([statistics.codes, nearly_empty]), Job())
    np.testing.assert_array_equal(*(gaussdca(each, CPU, Job()).matrix for each in (statistics, padded)))


def test_pseudolikelihood_out_of_time_gives_its_best_so_far(statistics):
    scores = METHODS["ccmpred"].load()(statistics, CPU, Job(deadline=0))
    assert not scores.complete
    assert best_pairs(scores) == PLANTED


@pytest.mark.parametrize("gaps_match", [True, False])
def test_m_eff_from_a_sample_of_the_rows_is_close_and_from_all_is_exact(monkeypatch, gaps_match):
    rng = np.random.default_rng(0)
    letters = rng.integers(65, 85, (400, 50), dtype=np.uint8)[(400 * rng.random(3000) ** 3).astype(int)]
    letters[np.arange(50) < rng.integers(25, size=(3000, 1))] = ord("-")
    alignment = Alignment(letters, ("",) * 3000)
    exact = effective_rows(alignment, Job(), gaps_match)
    monkeypatch.setattr("contactscope.coevolution.weights._EXACT_ROWS", 100)
    for sampled, tolerance in ((3000, 1e-5), (1500, 0.06)):
        monkeypatch.setattr("contactscope.coevolution.weights._SAMPLED_ROWS", sampled)
        assert effective_rows(alignment, Job(), gaps_match) == pytest.approx(exact, rel=tolerance)


def test_psicov_states_the_density_that_it_reached(statistics):
    notes = []
    assert psicov(statistics, CPU, Job(on_note=notes.append)).parameters["setting"] == "density 0.03"
    assert not notes
    few = Statistics.of(planted_alignment().codes[:6], Job())
    parameters = psicov(few, CPU, Job(on_note=notes.append)).parameters
    assert abs(parameters["density"] - 0.03) > 0.001
    assert parameters["setting"] == f"density {parameters['density']:g}"
    assert f"stopped at {parameters['density']:g}" in notes[0]


@pytest.mark.parametrize(
    ("name", "limit", "value"), [("ccmpred", "potts.MAX_STEPS", 1), ("psicov", "graphical_lasso._MAX_SWEEPS", 0)]
)
def test_a_fit_that_does_not_converge_says_so(statistics, monkeypatch, name, limit, value):
    notes = []
    monkeypatch.setattr(f"contactscope.coevolution.{limit}", value)
    METHODS[name].load()(statistics, CPU, Job(on_note=notes.append))
    assert "did not converge" in notes[-1]
