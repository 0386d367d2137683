import numpy as np
import pytest
import shapely

from spatialepi.geometry.segments import JOINED, MET, Segments, contact


@pytest.mark.parametrize("unmatched", [True, False])
def test_contact_agrees_with_geos_on_a_grid_of_crossings_touches_and_points(unmatched):
    ends = np.random.default_rng(0).integers(6, size=(2, 20_000, 2, 2)).astype(float)
    points, flags = ends.view(complex)[..., 0], np.full(20_000, unmatched)
    grade = contact(*(Segments(*side.T, flags) for side in points), tolerance=0.93)
    distance = shapely.distance(*shapely.linestrings(ends))
    joined = (points[0][:, :, None] == points[1][:, None, :]).any(axis=(1, 2))
    matched = (distance < 1e-9) * np.where(joined, JOINED, MET)
    assert (grade == ((distance <= 0.93) * MET if unmatched else matched)).all()
