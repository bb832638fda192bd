import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from contactscope.graphics.camera import Camera
from contactscope.graphics.cartoon import Detail, cartoon
from contactscope.graphics.mesh import joined, rods
from contactscope.graphics.raster import Picture
from contactscope.model.geometry import CA
from tests.support.samples import CHAIN

WHITE = np.full(3, 255)


def balls(centres, radius):
    count = len(centres)
    return joined([rods(centres[:, None].repeat(2, 1), radius, np.zeros((count, 3)), np.arange(count))])


@given(st.integers(0, 1000))
def test_each_pixel_shows_the_ball_that_a_ray_meets_first(seed):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-6, 6, (6, 3))
    camera = Camera(np.ones(3), Rotation.random(random_state=seed).as_matrix(), 5, (40, 30), 10)
    picture = Picture(80, 60, camera, WHITE, 1)
    picture.add(balls(centres, 3))
    seen = camera.project(centres)
    rows, columns = np.indices((60, 80))[..., None] + 0.5
    inside = 9 - ((columns - seen[:, 0]) ** 2 + (rows - seen[:, 1]) ** 2) / 25
    depths = np.where(inside > 0, seen[:, 2] + np.sqrt(inside.clip(0)), -np.inf)
    expected = np.where((inside > 0).any(-1), depths.argmax(-1), -1)
    assert (expected >= 0).mean() > 0.1
    assert (picture.owners == expected).mean() > 0.95  # the balls have facets
    assert (picture.pixels[picture.owners < 0] == 255).all()


def test_a_cartoon_follows_its_trace_faces_outwards_and_leaves_gaps_open():
    trace = CHAIN.backbone[:, CA].copy()
    trace[100:110] = np.nan
    mesh = cartoon(trace, CHAIN.secondary, np.zeros((223, 3)), np.arange(223), Detail(8, 10))
    assert {"H", "E"} < set(CHAIN.secondary)
    assert set(mesh.owners) == set(range(223)) - set(range(100, 110))
    first, second, third = mesh.points[mesh.triangles.T]
    assert np.linalg.norm(first - trace[mesh.owners], axis=1).max() < 3.5
    assert KDTree(mesh.points).query(trace[mesh.owners])[0].max() < 1.5
    facing = (np.cross(second - first, third - first) * mesh.normals[mesh.triangles].sum(1)).sum(1)
    assert (facing >= 0).mean() > 0.99


@given(st.integers(1, 6), st.integers(0, 200), st.sampled_from("HEC"))
def test_the_shortest_pieces_have_a_finite_surface(length, start, state):
    trace = CHAIN.backbone[start : start + length, CA]
    mesh = cartoon(trace, np.full(length, state), np.zeros((length, 3)), np.arange(length), Detail(6, 8))
    assert np.isfinite(mesh.points).all()
    assert set(mesh.owners) == set(range(length if length > 1 else 0))
