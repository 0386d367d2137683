import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from spatialepi.geometry.outlines import Outlines
from spatialepi.geometry.vertices import hash_places, representatives
from tests.maps import squares


@given(st.integers(0, 10**6), st.sampled_from([0, 1, 255, 256, 257, 70_000]), st.integers(0, 40))
def test_keys_have_the_same_representative_just_when_equal(seed, n, shift):
    keys = np.random.default_rng(seed).integers(n + 1, size=n, dtype=np.uint64) << shift
    chosen = representatives(keys)
    assert (keys[chosen] == keys).all()
    assert len(np.unique(chosen)) == len(np.unique(keys))


def test_places_on_a_fine_grid_hash_apart():
    x, y = np.divmod(np.arange(160_000), 400)
    assert len(np.unique(hash_places(x + 1j * y, geographic=False))) == len(x)


@pytest.mark.parametrize("margin", [0, -1])
@pytest.mark.parametrize("turned", [[], [1, 4]])
def test_more_detail_leaves_no_more_points_to_compare(margin, turned):
    shapes = shapely.buffer(squares(3, 3), margin, join_style="mitre")
    shapes[turned] = shapely.reverse(shapes[turned])
    coarse, fine = (
        Outlines.trace(
            shapely.transform(shapely.segmentize(shapes, step), np.round), geographic=False
        )
        for step in (100, 10)
    )
    assert len(fine.path) > 9 * len(coarse.path)
    assert len(fine.position) == len(coarse.position)
