import geopandas as gpd
import pandas as pd
import pytest
from shapely import box

from spatialepi import DataWarning, InputError, read_areas
from spatialepi.io import count_cases, locate_points

SHAPES = {
    "west": box(10, 50, 11, 51),
    "east": box(11, 50, 13, 51),
    "town": box(12, 50.2, 12.2, 50.4),
}
AREAS = read_areas(
    gpd.GeoDataFrame({"code": list(SHAPES)}, geometry=list(SHAPES.values()), crs=4326), id="code"
)
POINTS = pd.DataFrame({"lon": [10.5, 11.0, 12.1, 12.5], "lat": [50.5, 50.5, 50.3, 50.5]})
OFFSHORE = pd.DataFrame({"lon": [10.5, 9.99], "lat": 50.5})  # the second by 0.71 km


@pytest.mark.parametrize("areas", [AREAS, AREAS.iloc[::-1]])
def test_each_point_is_counted_once_on_borders_and_overlaps(areas):
    lines = locate_points(POINTS, areas, x="lon", y="lat")
    counts = count_cases(lines, "code", areas=areas).set_index("code")["cases"]
    assert counts.to_dict() == {"west": 2, "east": 1, "town": 1}


def test_points_in_another_coordinate_system():
    inner = POINTS.drop(1)
    points = gpd.GeoDataFrame(geometry=gpd.points_from_xy(inner.lon, inner.lat), crs=4326)
    assert locate_points(points.to_crs(3035), AREAS)["code"].tolist() == ["west", "town", "east"]


def test_a_point_outside_is_refused_snapped_or_dropped():
    with pytest.raises(InputError, match="rows 1 lie in no area"):
        locate_points(OFFSHORE, AREAS, x="lon", y="lat", snap_km=0.7)
    assert len(locate_points(OFFSHORE, AREAS, x="lon", y="lat", snap_km=0.72)) == 2
    with pytest.warns(DataWarning, match="left out"):
        assert len(locate_points(OFFSHORE, AREAS, x="lon", y="lat", drop_outside=True)) == 1


def test_the_nearest_area_is_nearest_on_the_ground():
    shapes = {"north": box(9.9, 65.007, 10.005, 66), "east": box(10.01, 64, 11, 66)}
    areas = gpd.GeoSeries(shapes, crs=4326)  # 0.78 km and 0.47 km away
    point = pd.DataFrame({"lon": [10.0], "lat": [65.0]})
    assert locate_points(point, areas, x="lon", y="lat", snap_km=1)["id"].tolist() == ["east"]


@pytest.mark.parametrize(("lat", "cause"), [(None, "no point"), (5e6, "not longitude")])
def test_bad_coordinates(lat, cause):
    with pytest.raises(InputError, match=cause):
        locate_points(POINTS.assign(lat=lat), AREAS, x="lon", y="lat")
