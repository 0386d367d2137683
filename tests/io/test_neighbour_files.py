import contextlib
import warnings
from importlib.metadata import distribution

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import spatialepi as se
from spatialepi import Adjacency

IDS = ["06037", "06059", "06111", "15003"]
GRAPH = Adjacency.from_edges([("06037", "06059"), ("06037", "06111")], ids=IDS)
FORMATS = ["gal", "inla", "bugs", "edges"]
EXAMPLES = distribution("libpysal").locate_file("libpysal/examples")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("neighbours") / "graph.txt"


def read(form, path, ids=IDS, **options):
    return getattr(Adjacency, f"from_{form}")(path, ids=ids, **options)


@st.composite
def graphs(draw):
    text = st.text("abAB019.-_=,;\"'#é", min_size=1, max_size=6).filter(lambda s: s[0] != "'")
    ids = draw(st.lists(text, min_size=1, max_size=9, unique_by=lambda s: s.strip('=".0')))
    ids = [f"{id}x" if id.endswith('"') else id for id in ids]
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    upper = np.triu(rng.random((len(ids), len(ids))) < 0.4, k=1)
    return Adjacency(upper + upper.T, ids)


@pytest.mark.parametrize("form", FORMATS)
@given(graph=graphs())
def test_graphs_survive_each_format(path, form, graph):
    getattr(graph, f"to_{form}")(path)
    assert read(form, path, graph.ids) == graph


@pytest.mark.parametrize("form", ["bugs", "edges"])
def test_weights_survive(path, form):
    weighted = GRAPH.add_links([("06037", "06059", 1 / 3), ("06111", "15003", 1.234)])
    getattr(weighted, f"to_{form}")(path)
    assert read(form, path) == weighted


def test_formats_refuse_what_they_cannot_hold(path):
    for write in (Adjacency.to_gal, Adjacency.to_inla):
        with pytest.raises(se.InputError, match="cannot hold weights"):
            write(GRAPH.add_links([("06037", "06059", 2)]), path)
    with pytest.raises(se.InputError, match="spaces: 'New Hanover'"):
        Adjacency.from_edges([("New Hanover", "Pender")]).to_gal(path)


def test_what_is_written(path):
    GRAPH.to_inla(path)
    assert path.read_text() == "4\n1 2 2 3\n2 1 1\n3 1 1\n4 0\n"
    GRAPH.to_inla(path, first=0)
    assert path.read_text() == "4\n0 2 1 2\n1 1 0\n2 1 0\n3 0\n"
    GRAPH.to_bugs(path)
    assert (
        path.read_text() == "list(\nnum = c(2, 1, 1, 0),\nadj = c(2, 3, 1, 1),\nsumNumNeigh = 4)\n"
    )
    GRAPH.to_gal(path)
    assert Adjacency.from_gal(path) == GRAPH


def test_libpysal_reads_our_gal_and_we_read_its_examples(path):
    from libpysal.graph import read_gal

    GRAPH.to_gal(path)
    assert read_gal(path).neighbors == {6037: (6059, 6111), 6059: (6037,), 6111: (6037,), 15003: ()}
    for name in ("sids2/sids2.gal", "columbus/columbus.gal", "us_income/states48.gal"):
        theirs = Adjacency.from_libpysal(read_gal(EXAMPLES / name))
        assert Adjacency.from_gal(EXAMPLES / name, ids=theirs.ids) == theirs
    scotland = Adjacency.from_bugs(EXAMPLES / "wmat" / "geobugs_scot")
    assert (scotland.n_edges, scotland.islands) == (117, ["6", "8", "11"])


@pytest.mark.filterwarnings("ignore:.*leading zeros")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("gal", "0 4 counties FIPS\n15003 0\n\n6059 1\n6037\n6111 1\n6037\n6037 2\n6111 6059\n"),
        ("gal", "\n4\n06037\t2\n06059\t06111\n06059 1\n06037\n06111 1\n06037\n15003 0"),
        ("inla", "4\n1 2 2 3\n2 1 1\n3 1 1\n4 0 \n"),
        ("inla", "# from 0\n4\n3 0\n0 2 1\n 2\n2 1 0 # Ventura\n1 1 0\n"),
        (
            "bugs",
            "#\nlist( num = c(2, 1,\n1, 0\n),\nadj = c(\n3, 2, \n1, \n1\n\n),\nsumNumNeigh = 4)",
        ),
        ("bugs", "list(adj=c(2L,3L,1L,1L), weights=c(1,1,1,1), num=c(2.0E+00,1,1,0), N=4)"),
        ("bugs", "`num` <-\nc(2, 1, 1, 0)\n`adj` <- c(2, 3, 1, 1)"),
        ("edges", "from,to\n06037,06059\n06111,06037\n"),
        ("edges", "6037;6059\n\n6111;6037\n"),
        ("edges", "# neighbours\n06037 06059\n06111  06037\n"),
        ("edges", 'Neighbours of counties\n"","a","b"\n"1",6037,6059\n"2",6111,6037\n'),
        ("edges", "Name|GEOID|Other|Code|Length\nLA|06037|O|06059|9\nV|06111|LA|06037|8\n"),
        ("edges", "a;b;weight\n06037;06059;1,0\n06111;06037;1,0\n"),
    ],
)
def test_files_as_other_programs_write_them(path, form, text, encoding):
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert read(form, path) == GRAPH


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("gal", "4\n06037 2\n06059 06111\n06059 1\n06037\n06111 0\n\n15003 0\n"),
        ("inla", "4\n1 2 2 3\n2 1 1\n3 0\n4 0\n"),
        ("bugs", "list(num = c(2, 1, 0, 0), adj = c(2, 3, 1))"),
    ],
)
def test_asymmetry_is_named(path, form, text):
    path.write_text(text)
    with pytest.raises(se.InputError, match=r"asymmetric.*'06037 -> 06111'"):
        read(form, path)
    assert read(form, path, symmetrise=True) == GRAPH


@pytest.mark.parametrize(
    ("form", "text", "message"),
    [
        ("gal", "4\n06037 1\n06059\n06059 1\n06037\n", "announces 4 areas"),
        ("gal", "2\n06037 1\n06059\n06059 1\n06037\n", "'06111', '15003'"),
        ("gal", "2\n1 1\n2\n2 1\n1\n", "match no area: '1', '2'"),
        ("gal", "2\na 1\nc\nb 0\n", "refers to 'c'"),
        ("gal", "2\na 0\n\na 0\n", "twice: 'a'"),
        ("gal", "id,cases\n", "number of areas"),
        ("inla", "2\n1 1 2\n2 1 1\n", "2 areas, but there are 4 ids"),
        ("inla", "2\n1 1 0\n2 0\n", "refers to 0"),
        ("inla", "2\n1 0\n3 0\n", "refers to 3"),
        ("inla", "2000000\n1 0\n", "limit of"),
        ("bugs", "list(num = c(2, 1, 1, 0), adj = c(2, 3, 1))", "adds up to 4 but adj has 3"),
        ("bugs", "list(num = c(1, 1, 0, 0), adj = c(2, NA))", "'NA'"),
        ("bugs", "list(N = 4)", "num and adj"),
        ("edges", "06037,99999\n", "'99999'"),
        ("edges", "77777,99999\n06037,06059\n", "'77777'"),
        ("edges", "a,b\n06037,06059\n06111\n", "no id"),
    ],
)
def test_faults_are_named(path, form, text, message):
    path.write_text(text)
    with pytest.raises(se.InputError, match=message):
        read(form, path)


@pytest.mark.parametrize("header", [True, False])
def test_edges_in_a_spreadsheet_or_parquet(tmp_path, header):
    GRAPH.to_edges().to_excel(tmp_path / "links.xlsx", index=False, header=header)
    GRAPH.to_edges().to_parquet(tmp_path / "links.parquet")
    assert read("edges", tmp_path / "links.xlsx") == GRAPH
    assert read("edges", tmp_path / "links.parquet") == GRAPH


@pytest.mark.parametrize("form", FORMATS)
def test_missing_file(tmp_path, form):
    with pytest.raises(se.InputError, match="absent"):
        read(form, tmp_path / "absent")


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=60)
@given(
    start=st.integers(0, 70), cut=st.integers(0, 70), patch=st.text('019 \n,-.:a()"\0', max_size=4)
)
def test_damaged_files_raise_nothing_but_input_errors(path, form, start, cut, patch):
    getattr(GRAPH, f"to_{form}")(path)
    text = path.read_text()
    path.write_text(text[:start] + patch + text[start + cut :])
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(se.InputError):
        assert sp.issparse(read(form, path).matrix)


def test_weights_are_found_in_any_column(tmp_path):
    weighted = GRAPH.add_links([(*GRAPH.ids[:2], 0.5)])
    weighted.to_edges().iloc[:, ::-1].to_csv(tmp_path / "links.csv", index=False)
    assert read("edges", tmp_path / "links.csv") == weighted
