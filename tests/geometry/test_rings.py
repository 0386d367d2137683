import numpy as np
import pytest
import shapely
from shapely import box

from spatialepi.geometry.outlines import Outlines


def test_sizes_and_directions_agree_with_geos():
    holed = box(0, 0, 9, 9) - box(1, 1, 2, 3) - box(4, 4, 7, 7)
    parts = shapely.multipolygons([holed, shapely.Polygon(), box(5, 5, 6, 6, ccw=False)])
    shapes = np.array([box(0, 0, 2, 1), parts, holed.reverse(), box(0, 0, 1, 0.001, ccw=False)])
    shapes = shapely.transform(shapes, lambda points: points + 1e7)
    rings = Outlines.trace(shapes, geographic=False).rings
    drawn, oriented = (
        shapely.get_rings(shapely.get_parts(s)) for s in (shapes, shapely.orient_polygons(shapes))
    )
    assert list(rings.steps) == list(shapely.get_num_coordinates(drawn) - 1)
    assert list(rings.backwards) == list(shapely.is_ccw(drawn) != shapely.is_ccw(oriented))
    assert np.bincount(rings.area, rings.size) == pytest.approx(shapely.area(shapes))
