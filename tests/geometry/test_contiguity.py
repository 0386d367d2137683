import warnings
from collections import Counter
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import box
from shapely.affinity import translate

import spatialepi as se
from spatialepi.geometry.outlines import Outlines
from tests.graphs import lattice
from tests.maps import areas_of, cells, pairs, squares

pytestmark = pytest.mark.filterwarnings("error::spatialepi.errors.DataWarning")
KINDS = ["queen", "rook"]
SYSTEMS = [4326, 3857, 3035, 32630, "+proj=utm +zone=30 +units=us-ft"]


def links(shapes, kind="queen", **options):
    return {"".join(sorted(p)) for p in pairs(se.adjacency(areas_of(shapes), kind, **options))}


@pytest.fixture(scope="module")
def england(reference):
    return se.read_areas(reference / "england_covid_msoa" / "areas.gpkg", id="id")


def test_england_queen(england):
    graph = se.adjacency(england)
    assert graph.n_edges == 19_447
    assert list(graph.component_sizes) == [6768, 18, 3]


def test_england_rook_adds_only_real_borders_to_the_published_ones(england):
    from libpysal.graph import Graph

    exact = pairs(se.Adjacency.from_libpysal(Graph.build_contiguity(england, rook=True)))
    graph = se.adjacency(england, "rook")
    assert len(exact) == 19_196
    assert exact <= pairs(graph)
    assert list(graph.component_sizes) == [6768, 18, 3]
    extra = pairs(graph) - exact
    assert len(extra) == 13
    for pair in extra:
        first, second = england.geometry[list(pair)].to_crs(27700)
        assert first.boundary.intersection(second.boundary.buffer(0.01)).length > 100


def test_new_york_is_the_published_graph(reference):
    folder = reference / "nyc_traffic_1921"
    graph = se.adjacency(folder / "areas.gpkg")
    assert graph == se.Adjacency.from_edges(folder / "edges.csv", ids=graph.ids)
    assert graph.n_edges == 5461
    assert graph.scaling_factors == pytest.approx([0.713677], abs=1e-6)
    rook = se.adjacency(folder / "areas.gpkg", "rook")
    assert (rook.n_edges, rook.islands) == (4552, ["36005030100"])


@pytest.mark.parametrize(
    ("name", "queen", "rook"),
    [("spain_municipalities", 23_765, 23_026), ("glasgow_respiratory", 712, 701)],
)
def test_other_real_maps(reference, name, queen, rook):
    areas = se.read_areas(reference / name / "areas.gpkg")
    assert [se.adjacency(areas, kind).n_edges for kind in KINDS] == [queen, rook]


@pytest.mark.parametrize(("kind", "factor"), [("queen", 0.557812), ("rook", 0.591804)])
def test_scotland_from_polygons(reference, kind, factor):
    graph = se.adjacency(reference / "scotland_lip" / "areas.gpkg", kind)
    assert sorted(graph.islands) == ["orkney", "shetland", "western.isles"]
    assert graph.scaling_factors == pytest.approx([factor, 1, 1, 1], abs=1e-6)


@pytest.mark.parametrize("change", [0, -1e-6, -0.3, 1e-6, 0.4, 3])
def test_grid_with_gaps_or_slivers(change):
    areas = areas_of(shapely.buffer(squares(4, 5), change, join_style="mitre"))
    assert se.adjacency(areas).n_edges == 31 + 24
    if change < 1:
        assert (se.adjacency(areas, "rook").matrix != lattice(4, 5)).nnz == 0


@pytest.mark.parametrize("kind", KINDS)
def test_t_junctions(kind):
    shapes = {"a": box(0, 0, 3000, 900), "b": box(500, 900, 1200, 2000)}
    assert links(shapes, kind) == links(shapes, kind, tolerance=0) == {"ab"}


@pytest.mark.parametrize("kind", KINDS)
def test_t_junction_on_a_long_parallel(kind):
    areas = gpd.GeoSeries([box(-109, 37, -102, 41), box(-106, 41, -105, 42)], crs=4326)
    assert se.adjacency(areas, kind).n_edges == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("hole", [False, True])
def test_town_in_a_district(kind, hole):
    district, town = box(0, 0, 9000, 9000), box(4000, 4000, 5000, 5000)
    shapes = {"d": district - town if hole else district, "t": town, "e": box(9000, 0, 1e4, 9000)}
    assert links(shapes, kind) == {"dt", "de"}


@pytest.mark.parametrize("kind", KINDS)
def test_every_ward_of_a_town_on_top_meets_the_district(kind):
    areas = areas_of([box(-900, -900, 9000, 9000), *squares(3, 3)])
    assert se.adjacency(areas, kind).n_neighbours["a0"] == 9


@pytest.mark.parametrize("kind", KINDS)
def test_an_inner_ward_of_a_town_on_top_meets_both_districts_that_it_spans(kind):
    districts = box(-9000, -9000, 2500, 9000), box(2500, -9000, 9000, 9000)
    graph = se.adjacency(areas_of([*districts, *squares(5, 5)]), kind)
    assert graph.neighbours("a14")[:2] == ["a0", "a1"]
    assert list(graph.n_neighbours[:2]) == [16, 16]


@pytest.mark.parametrize("kind", KINDS)
def test_no_link_across_a_narrow_area_that_is_drawn_correctly(kind):
    shapes = {"a": box(0, 0, 900, 900), "s": box(900, 0, 905, 900), "b": box(905, 0, 2000, 900)}
    shapes["o"] = box(-900, -900, 3000, 2000) - shapely.union_all(list(shapes.values()))
    assert links(shapes, kind, tolerance=12) == {"as", "bs", "ao", "bo", "os"}


def test_layers_that_cross_only_at_common_vertices_share_a_border():
    town = shapely.transform(squares(3, 3), lambda points: points + 1500)
    areas = areas_of(list(shapely.segmentize([*squares(6, 6), *town], 500)))
    shapes = areas.geometry.to_numpy()
    common = shapely.length(shapely.intersection(shapes[:, None], shapes)) * (1 - np.eye(45))
    assert ((se.adjacency(areas, "rook").matrix.toarray() > 0) == (common > 0)).all()


def test_the_coast_at_the_end_of_a_narrow_area_is_a_corner_contact():
    shapes = {"a": box(0, 0, 900, 900), "s": box(900, 0, 905, 900), "b": box(905, 0, 2000, 900)}
    assert links(shapes, tolerance=12) == {"as", "bs", "ab"}
    assert links(shapes, "rook", tolerance=12) == {"as", "bs"}


@pytest.mark.parametrize("kind", KINDS)
def test_round_areas_with_no_point_in_common(kind):
    disc = shapely.Point(0, 0).buffer(1000, quad_segs=500)
    around = box(-2000, -2000, 2000, 2000) - shapely.Point(0, 0).buffer(1000.5, quad_segs=401)
    assert links({"d": disc, "r": around}, kind) == {"dr"}


def test_a_town_drawn_twice_still_meets_its_district():
    town = box(1000, 1000, 2000, 2000)
    shapes = {"d": box(0, 0, 9000, 9000), "t": town, "u": town.reverse()}
    assert links(shapes) == {"dt", "du", "tu"}


@pytest.mark.parametrize("shift", [0, 0.2, -0.2])
def test_two_corner_contacts_are_no_border(shift):
    notched = shapely.Polygon([(1000, 0), (1500, 500), (1000, 1000), (2000, 1000), (2000, 0)])
    shapes = {"a": box(0, 0, 1000 + shift, 1000), "b": notched}
    assert (links(shapes), links(shapes, "rook")) == ({"ab"}, set())


def test_many_corner_contacts_are_no_border():
    teeth = [(1000 + 50 * (k % 2), 50 * k) for k in range(21)]
    shapes = {"a": box(0, 0, 1000, 1000), "b": shapely.Polygon([*teeth, (2000, 1000), (2000, 0)])}
    assert (links(shapes), links(shapes, "rook")) == ({"ab"}, set())


def test_the_jump_between_parts_is_no_border():
    def parts(*order):
        return shapely.MultiPolygon([shapely.Polygon([(0, 0), *p]) for p in order])

    above = [(-900, 100), (-100, 900)], [(100, 900), (900, 100)]
    shapes = {
        "a": shapely.MultiPolygon([box(0, 0, 1000, 1000), box(0, 2000, 1000, 3000)]),
        "b": shapely.MultiPolygon([box(1000, -1000, 2000, 0), box(1000, 1000, 2000, 2000)]),
        "c": parts(*(np.array(above) * -1)),
    }
    assert links(shapes, "rook") == set()


@pytest.mark.parametrize("matched", [True, False])
def test_minimum_length(matched):
    shapes = {"a": box(0, 0, 1000, 1000), "b": box(1000, 960, 2000, 2000)}
    if matched:
        shapes = {id: shapely.segmentize(shape, 40) for id, shape in shapes.items()}
    assert links(shapes, "rook", min_length=35) == {"ab"}
    assert links(shapes, "rook", min_length=45) == set()


def test_a_river_is_a_gap_until_the_tolerance_says_otherwise():
    shapes = {"a": box(0, 0, 1000, 1000), "b": box(1008, 0, 2000, 1000)}
    with pytest.warns(se.DataWarning, match="within 20 m of another: 'a', 'b'"):
        assert links(shapes) == set()
    assert links(shapes, tolerance=10) == links(shapes, "rook", tolerance=10) == {"ab"}


def test_a_schematic_grid_needs_no_crs_or_ids():
    shapes = shapely.buffer(squares(3, 3, side=1), -1e-4, join_style="mitre")
    graph = se.adjacency(gpd.GeoDataFrame(geometry=shapes), "rook")
    assert list(graph.ids) == list("012345678")
    assert (graph.matrix != lattice(3, 3)).nnz == 0


@pytest.mark.parametrize("kind", KINDS)
def test_neighbours_across_the_antimeridian(kind):
    shapes = [box(179, -17, 180, -16), box(-180, -17, -179, -16), box(10, -17, 11, -16)]
    assert pairs(se.adjacency(gpd.GeoSeries(shapes, crs=4326), kind)) == {frozenset("01")}


@pytest.mark.parametrize("kind", KINDS)
def test_invalid_shapes_are_linked_and_left_as_they_are(kind):
    bowtie = shapely.Polygon([(0, 0), (1000, 1000), (1000, 0), (0, 1000)])
    areas = areas_of([bowtie, box(1000, 100, 2000, 900), box(-900, 100, 0, 900)])
    assert se.adjacency(areas, kind).neighbours("a0") == ["a1", "a2"]
    assert not areas.is_valid.iloc[0]
    assert not shapely.is_prepared(areas.geometry.to_numpy()).any()


def detailed(shapes):
    return shapely.transform(shapely.segmentize(shapes, 50), np.round)


def test_detailed_borders_that_cross_at_one_vertex():
    upright = [box(-4000, -4000, 0, 4000), box(0, -4000, 4000, 4000)]
    level = [box(-1000, -1000, 1000, 0), box(-1000, 0, 1000, 1000)]
    shapes = shapely.segmentize([*upright, *level], [100, 100, 40, 40])
    shapes[2:] = shapely.transform(shapes[2:], lambda p: p + (p != 0) * 7)  # off the other's grid
    outlines = Outlines.trace(shapely.transform(shapes, np.round), geographic=False)
    assert (outlines.shared_vertices().toarray() > 0).all()


@given(st.integers(0, 10**6))
def test_detailed_rings_share_the_same_whatever_their_start_and_direction(seed):
    rng = np.random.default_rng(seed)

    def redrawn(ring):
        points = np.roll(shapely.get_coordinates(ring)[:-1], rng.integers(99), axis=0)
        return points[:: rng.choice([-1, 1])]

    def scattered_area(tiles):
        parts = shapely.get_parts(detailed(shapely.union_all(tiles)))
        return shapely.MultiPolygon(
            [(redrawn(part.exterior), [redrawn(hole) for hole in part.interiors]) for part in parts]
        )

    tiles, label = np.array(squares(5, 5)), rng.integers(rng.integers(2, 9), size=25)
    groups = [tiles[label == k] for k in np.unique(label)]
    shapes = np.array([scattered_area(group) for group in [*groups, rng.choice(tiles, 3)]])
    common = shapely.intersection(shapely.boundary(shapes)[:, None], shapely.boundary(shapes))
    outlines, apart = Outlines.trace(shapes, geographic=False), ~np.eye(len(shapes), dtype=bool)
    assert ((outlines.shared_vertices().toarray() > 0) == ~shapely.is_empty(common)).all()
    lengths = outlines.shared_lengths(np.ones(2)).toarray()
    assert lengths[apart] == pytest.approx(shapely.length(common)[apart])


@pytest.mark.parametrize("kind", KINDS)
def test_many_islets_in_and_beside_a_detailed_bay(kind):
    bay = detailed(box(0, 0, 9000, 9000) - box(1000, 0, 8000, 8000))
    heights, gaps = np.arange(40) * 190, np.tile([0.5, 90], 20)
    islets = box(1000 + gaps, heights, 1500, heights + 100)
    with warnings.catch_warnings(action="ignore", category=se.DataWarning):
        graph = se.adjacency(areas_of([bay, *islets]), kind, tolerance=1)
    assert list(graph.n_neighbours) == [20, *(gaps < 1)]


@given(st.integers(0, 10**6))
def test_damaged_maps_agree_with_all_pairs_distances(seed):
    rng = np.random.default_rng(seed)
    moves = rng.choice([0.01, 0.7, 30], (30, 1)) * rng.normal(size=(30, 2))
    shapes = np.array([translate(*c) for c in zip(cells(30, seed), *moves.T, strict=True)])
    distances = shapely.distance(shapes[:, None], shapes) + 9 * np.eye(30)
    with warnings.catch_warnings(action="ignore", category=se.DataWarning):
        linked = se.adjacency(areas_of(shapes), tolerance=1).matrix.toarray() > 0
    assert linked[distances < 0.99].all()
    assert not linked[distances > 1.01].any()


def unmatched_outlines(shapes):
    """The segments that are not walked equally often each way, counted one by one."""
    segments = [
        [ends for ring in shapely.get_rings(shapely.get_parts(s)) for ends in pairwise(ring.coords)]
        for s in shapely.orient_polygons(shapes)
    ]
    walks = Counter(ends for own in segments for ends in own)
    return np.array(
        [
            shapely.MultiLineString([e for e in own if walks[e] != walks[e[::-1]]])
            for own in segments
        ]
    )


@given(st.integers(0, 10**6), st.sampled_from([1, 12, 300]), st.sampled_from([10_000, 100]))
def test_links_are_overlaps_or_gaps_beside_unmatched_outline(seed, tolerance, longest_segment):
    rng = np.random.default_rng(seed)
    town = shapely.transform(cells(25, seed + 1), lambda points: 0.4 * points + 3000)
    shapes = shapely.segmentize([*cells(25, seed), *town], longest_segment)
    shapes = shapely.transform(shapes, lambda points: points.round(2))
    for k in rng.integers(50, size=2):
        shapes[k] = translate(shapes[k], *tolerance * rng.normal(size=2))
    areas = areas_of(list(np.where(rng.random(50) < 0.5, shapes, shapely.reverse(shapes))))
    shapes = areas.geometry.to_numpy()
    gaps = np.nan_to_num(shapely.distance(unmatched_outlines(shapes)[:, None], shapes), nan=np.inf)
    gaps = np.where(shapely.intersects(shapes[:, None], shapes), 0, np.minimum(gaps, gaps.T))
    np.fill_diagonal(gaps, np.inf)
    with warnings.catch_warnings(action="ignore", category=se.DataWarning):
        linked = se.adjacency(areas, tolerance=tolerance).matrix.toarray() > 0
    assert linked[gaps < 0.99 * tolerance].all()
    assert not linked[gaps > 1.01 * tolerance].any()


@given(st.integers(0, 10**6), st.sampled_from([10_000, 100]), st.sampled_from([0, 300]))
def test_damaged_maps_agree_with_all_pairs_borders(seed, longest_segment, min_length):
    rng = np.random.default_rng(seed)
    clean = cells(20, seed)
    points, cell = shapely.get_coordinates(clean, return_index=True)
    noise = rng.choice([0.1, 1, 9], (20, 1))[cell] * np.sin(points + cell[:, None])
    moved = shapely.set_coordinates(clean, points + noise)
    shapes = shapely.segmentize(shapely.make_valid(moved, method="structure"), longest_segment)

    def border(tolerance):
        along = shapely.intersection(
            shapely.boundary(shapes)[:, None], shapely.buffer(shapes, tolerance)
        )
        runs, pair = shapely.get_parts(shapely.line_merge(along).ravel(), return_index=True)
        lengths = shapely.length(runs)
        total = np.bincount(pair, lengths * (lengths > 10), along.size).reshape(along.shape)
        return np.maximum(total, total.T) * (1 - np.eye(20))

    graph = se.adjacency(areas_of(shapes), "rook", tolerance=1, min_length=min_length)
    linked = graph.matrix.toarray() > 0
    assert linked[border(0.7) > min_length].all()
    assert not linked[border(1.01) <= min_length].any()


@given(st.integers(0, 10**6), st.sampled_from(SYSTEMS), st.sampled_from(KINDS))
def test_row_order_and_crs_change_nothing(seed, crs, kind):
    clean = cells(25, seed)
    shapes = [*clean[:15], *shapely.buffer(clean[15:], -0.05, join_style="mitre")]
    areas = areas_of([*shapes, box(-9000, 0, -8000, 1000)]).segmentize(500)
    changed = areas.sample(frac=1, random_state=seed).to_crs(crs)
    graph, other = se.adjacency(areas, kind), se.adjacency(changed, kind)
    assert other.subset(graph.ids) == graph
    pd.testing.assert_frame_equal(other.island_distances(), graph.island_distances(), rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "bishop"}, "not 'bishop'"),
        ({"tolerance": -1}, "tolerance must be"),
        ({"kind": "rook", "min_length": "5"}, "min_length must be"),
        ({"min_length": 5}, "needs the kind"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(se.InputError, match=message):
        se.adjacency(areas_of(squares(2, 2)), **options)
