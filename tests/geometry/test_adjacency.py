import pickle

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import shapely
from scipy.sparse.csgraph import minimum_spanning_tree
from shapely import box

import spatialepi as se
from spatialepi import Adjacency
from tests.graphs import archipelago
from tests.maps import areas_of, pairs, squares

pytestmark = pytest.mark.filterwarnings("error::spatialepi.errors.DataWarning")


@pytest.fixture
def graph():
    return Adjacency.from_edges([("b", "c"), ("e", "d"), ("a", "b")], list("fdeabc"))


@pytest.fixture
def coast():
    offshore = {
        "near": box(5000, 0, 6000, 1000),
        "far": box(20_000, 0, 21_000, 1000),
        "<twin>": box(21_500, 0, 22_000, 1000),
    }
    return se.adjacency(areas_of(dict(zip("abc", squares(1, 3), strict=True)) | offshore))


def test_counts(graph):
    assert (len(graph), graph.n_edges, graph.n_components, graph.islands) == (6, 3, 3, ["f"])
    assert graph.components.to_dict() == {"a": 0, "b": 0, "c": 0, "d": 1, "e": 1, "f": 2}
    assert graph.neighbours("b") == ["a", "c"]
    assert graph.n_neighbours.tolist() == [0, 1, 1, 1, 2, 1]


@pytest.mark.parametrize(
    ("name", "n_edges", "factors"),
    [
        ("connected", 132, [0.485318]),
        ("islands", 126, [0.450436, 1, 1, 1]),
        ("3_comp", 127, [0.450436, 0.25, 1]),
    ],
)
def test_scotlands_published_scaling_factors(reference, name, n_edges, factors):
    folder = reference / "scotland_lip"
    ids = pd.read_csv(folder / "data.csv")["id"]
    graph = Adjacency.from_edges(pd.read_csv(folder / f"edges_{name}.csv"), ids=ids)
    assert graph.n_edges == n_edges
    assert graph.scaling_factors == pytest.approx(factors, abs=1e-6)


def test_weighted_scaling_factors_against_the_generalised_inverse():
    upper = sp.triu(archipelago()) * np.random.default_rng(1).uniform(0.2, 3, (28, 28))
    weights = (upper + upper.T).toarray()
    variances = np.diag(np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights))
    expected = [np.exp(np.log(v).mean()) for v in np.split(variances, [20, 24, 26])[:3]]
    assert Adjacency.from_scipy(weights).scaling_factors == pytest.approx([*expected, 1, 1])


def test_nothing_changes_a_graph(graph):
    before, source = pickle.loads(pickle.dumps(graph)), graph.matrix
    copy = Adjacency(source, graph.ids)
    source.data[:] = 7
    graph.scaling_factors[:] = 7
    graph.ids.name = "other"
    graph.add_links([("f", "a")]).remove_links([("a", "b")])
    assert graph == before == copy
    assert graph.scaling_factors[-1] == 1
    assert graph.ids.name is None
    with pytest.raises(AttributeError):
        graph.matrix = source


def test_editing_links(graph):
    edited = graph.add_links([("f", "a"), ("b", "a")]).remove_links([("c", "b")])
    assert pairs(edited) == set(map(frozenset, ["ab", "de", "af"]))
    assert not edited.is_weighted
    assert graph.add_links([("a", "b", 2.5)]).matrix[3, 4] == 2.5
    assert graph.add_links([]) == graph.remove_links([]) == graph
    with pytest.raises(se.InputError, match="no links 'a - c'"):
        graph.remove_links([("a", "c")])


def test_subset_reorders_by_id(graph):
    part = graph.subset(["c", "d", "b"])
    assert list(part.ids) == ["c", "d", "b"]
    assert part.matrix.toarray().tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]


def test_island_distances(coast):
    distances = coast.island_distances()
    assert distances["nearest"].to_dict() == {"near": "c", "far": "<twin>", "<twin>": "far"}
    assert distances["km"].tolist() == pytest.approx([2, 0.5, 0.5], rel=1e-3)
    assert coast.subset(["a", "near"]).island_distances()["km"].tolist() == pytest.approx(
        [4, 4], rel=1e-3
    )


def test_linking_is_opt_in(coast):
    added = {frozenset(["near", "c"]), frozenset(["far", "<twin>"])}
    assert coast.n_components == 4
    assert pairs(coast.link_islands()) - pairs(coast) == added
    assert pairs(coast.link_components()) - pairs(coast) == {*added, frozenset(["near", "far"])}
    assert coast.link_islands().link_islands() == coast.link_islands()


@pytest.mark.parametrize("seed", range(8))
def test_gaps_agree_with_all_pairs_distances(seed):
    rng = np.random.default_rng(seed)
    clusters = rng.normal(size=(4, 2)) * 10.0 ** rng.uniform(3, 6, (4, 1))
    corners = clusters[rng.integers(4, size=300)] + 3000 * rng.normal(size=(300, 2))
    shapes = shapely.buffer(shapely.points(corners), rng.uniform(5, 200, 300), quad_segs=2)
    graph = se.adjacency(gpd.GeoSeries(shapes), tolerance=0)
    linked = graph.matrix.toarray() > 0
    distances = shapely.distance(shapes[:, None], shapes)

    added = graph.link_components().matrix.toarray() > linked
    assert added.sum() == 2 * (graph.n_components - 1)
    np.testing.assert_array_equal(
        np.triu(added), minimum_spanning_tree(np.triu(distances + 1, 1)).toarray() > 1
    )
    nearest = (distances + np.diag(np.full(300, np.inf))).argmin(axis=1)
    assert graph.island_distances()["nearest"].to_dict() == {
        str(k): str(nearest[k]) for k in np.flatnonzero(~linked.any(axis=1))
    }


def test_equal_gaps_give_one_tree_in_any_order():
    shapes = gpd.GeoSeries(shapely.buffer(squares(5, 5), -100, join_style="mitre"))
    graph = se.adjacency(shapes).link_components()
    assert (graph.n_edges, graph.n_components) == (24, 1)
    assert pairs(se.adjacency(shapes.sample(frac=1, random_state=0)).link_components()) == pairs(
        graph
    )


def test_a_single_area():
    graph = se.adjacency(areas_of(squares(1, 1)))
    assert graph.link_islands().islands == ["a0"]
    assert "'a0'" in repr(graph)


def test_distances_after_attaching_boundaries():
    graph = Adjacency.from_edges([("a0", "a1")], ids=["a2", "a1", "a0"])
    with pytest.raises(se.InputError, match=r"subset\(areas\)"):
        graph.link_islands()
    assert graph.subset(areas_of(squares(1, 3))).link_islands().neighbours("a2") == ["a1"]


def test_display(coast):
    assert "6 areas with 2 links" in repr(coast)
    assert "'near' (2.00 km from 'c')" in repr(coast)
    assert "&lt;twin&gt;" in coast._repr_html_()
    assert "<twin>" not in coast._repr_html_()


@pytest.mark.parametrize(
    "edges",
    [
        [(1, 2), (3, 2)],
        np.array([[1.0, 2.0], [2.0, 3.0]]),
        zip("12", "23", strict=True),
        pd.DataFrame({"from": [1, 2, 2, 3, 3], "to": [2, 1, 3, 2, 2]}),
        {"from": ["1", "2"], "to": [" 2", "3"], "Weight": [1, 1]},
    ],
)
def test_forms_of_edge_list(edges):
    assert Adjacency.from_edges(edges).to_edges().to_numpy().tolist() == [["1", "2"], ["2", "3"]]


def test_edge_list_repairs_are_announced():
    with pytest.warns(se.DataWarning, match="leading zeros"):
        assert Adjacency.from_edges([(1001, 1003)], ids=["01001", "01003"]).n_edges == 1
    with pytest.warns(se.DataWarning, match="itself were dropped: 'a'"):
        assert Adjacency.from_edges([("a", "a"), ("a", "b")]).matrix.nnz == 2
    with pytest.warns(se.DataWarning, match="asymmetric.*'c -> b'"):
        assert Adjacency.from_edges([("a", "b"), ("b", "a"), ("c", "b")]).n_edges == 2


@pytest.mark.parametrize(
    ("edges", "ids", "message"),
    [
        ([("a", "x")], ["a", "b"], "'x'"),
        ([("a", "b")], ["a", "b", "a"], "duplicate ids: 'a'"),
        ([("a", "b")], "ab", "list of ids"),
        ([("a", None)], ["a", "b"], "no id"),
        (["a", "b"], ["a", "b"], "pairs of ids"),
        (5, ["a"], "pairs of ids"),
        (pd.DataFrame({"n": [1], "x": [2], "y": [3]}), None, "'n', 'x', 'y'"),
        ([("a", "b", -1)], None, "negative.*'a - b'"),
        ([("a", "b", 1), ("b", "a", 2)], None, "'a - b' have asymmetric"),
        ([], None, "at least one area"),
    ],
)
def test_bad_edge_lists(edges, ids, message):
    with pytest.raises(se.InputError, match=message):
        Adjacency.from_edges(edges, ids=ids)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1], [0, 0]], "asymmetric.*'a -> b'"),
        ([[0, 1], [2, 0]], "weights are asymmetric: 'b -> a'"),
        ([[0, np.nan], [np.nan, 0]], "missing"),
        ([[0, 1, 1], [1, 0, 1]], "square"),
        (np.zeros((3, 3)), "3 areas, but there are 2 ids"),
        ([["x", "y"], ["y", "x"]], "numbers"),
    ],
)
def test_bad_matrices(matrix, message):
    with pytest.raises(se.InputError, match=message):
        Adjacency.from_scipy(np.array(matrix), ids=["a", "b"])


def test_a_labelled_matrix_is_matched_by_id():
    table = pd.DataFrame([[1, 0, 0], [0, 0, 1], [0, 0, 0]], index=list("abc"), columns=list("bca"))
    assert Adjacency.from_scipy(table).islands == ["c"]
    assert Adjacency.from_scipy(table, ids=list("cab")).islands == ["c"]


def test_symmetrise():
    assert Adjacency([[0, 1], [0, 0]], list("ab"), symmetrise=True).matrix.sum() == 2


def test_libpysal_both_ways(graph):
    weighted = graph.add_links([("a", "b", 0.5)])
    theirs = weighted.to_libpysal()
    assert (theirs.neighbors["b"], list(theirs.isolates)) == (("a", "c"), ["f"])
    assert Adjacency.from_libpysal(theirs) == Adjacency.from_libpysal(theirs.to_W()) == weighted
    with pytest.warns(se.DataWarning, match="row-standardised"):
        assert Adjacency.from_libpysal(graph.to_libpysal().transform("r")) == graph


def test_too_many_areas():
    with pytest.raises(se.InputError, match="limit of 1,000,000"):
        Adjacency.from_edges([], ids=range(1_000_001))
