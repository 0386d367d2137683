import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import spatialepi as se
from spatialepi.mapping import palettes
from tests.mapping.pages import grid

RED_BLUE = {"breaks": [0], "palette": ["#ff0000", "#0000ff"]}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def panel():
    """Area i is positive from the year 2000 + i; area 11 has no rows."""
    rows = [(f"a{i}", 2000 + t, t - i + 0.5) for i in range(11) for t in range(4)]
    return pd.DataFrame(rows, columns=["id", "year", "x"])


def colour(ax, areas, area):
    ax.figure.canvas.draw()
    image = np.asarray(ax.figure.canvas.buffer_rgba())
    x, y = ax.transData.transform(areas.centroid[area].coords[0]).astype(int)
    return "#" + bytes(image[len(image) - y, x, :3]).hex()


def words(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def test_small_multiples_colour_each_period_under_one_legend(panel):
    areas = grid().to_crs(27700)
    figure = se.mapping.static_map(panel, areas=areas, time="year", **RED_BLUE)
    assert [colour(ax, areas, "a2") for ax in figure.axes] == ["#ff0000"] * 2 + ["#0000ff"] * 2
    assert colour(figure.axes[0], areas, "a11") == palettes.NO_DATA
    assert len(figure.legends) == 1
    assert {"2000", "2003", "No data", "Under 0"} <= words(figure)


@pytest.mark.parametrize("crs", [4326, 27700, 3857, 2263])
def test_the_scale_bar_has_its_stated_length(panel, crs):
    areas = grid(west=-74, south=40.6) if crs == 2263 else grid()
    figure = se.mapping.static_map(panel, areas=areas.to_crs(crs), time="year", periods=[2001])
    ax = figure.axes[0]
    width = areas.to_crs(areas.estimate_utm_crs()).total_bounds @ [-1, 0, 1, 0]
    drawn = np.ptp(np.concatenate([path.vertices[:, 0] for path in ax.collections[1].get_paths()]))
    assert "5 km" in words(figure)
    assert np.ptp(ax.lines[0].get_xdata()) / drawn == pytest.approx(5000 / width, rel=0.02)


def test_one_panel_goes_on_given_axes_and_text_stays_text(panel, areas):
    figure, (ax, other) = plt.subplots(1, 2)
    text = r"$\nonsense{$"
    found = se.mapping.static_map(panel, areas=areas, time="year", ax=ax, title=text, units=text)
    assert found is figure
    assert not other.collections
    assert ax.get_title("left") == f"{text}, 2003"
    figure.savefig(io.BytesIO(), format="pdf")


def test_the_neighbour_graph_is_drawn(areas):
    figure = se.mapping.static_neighbour_map(areas, se.adjacency(areas, "rook"))
    assert len(figure.axes[0].collections[2].get_segments()) == 17
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["Largest linked group"]


def test_bad_choices_of_panels(panel, areas):
    with pytest.raises(se.InputError, match=r"no period '1999'.*'2000'"):
        se.mapping.static_map(panel, areas=areas, time="year", periods=[1999])
    with pytest.raises(se.InputError, match="one panel"):
        se.mapping.static_map(panel, areas=areas, time="year", periods=[2000, 2001], ax=plt.gca())


@pytest.mark.parametrize("fill", ["#16306b", "#f5f7c8"])
def test_hatching_shows_on_dark_and_pale_classes(fill):
    areas = grid().to_crs(27700)
    table = pd.DataFrame({"id": areas.index, "mean": np.arange(12) + 0.5, "reliable": False})
    table = table.assign(lower=0.1, upper=20.1)
    figure = se.mapping.static_map(table, "mean", areas=areas, breaks=[6], palette=[fill, fill])
    figure.canvas.draw()
    image = np.asarray(figure.canvas.buffer_rgba())[::-1, :, 1]
    x, y = figure.axes[0].transData.transform(areas.centroid["a5"].coords[0]).astype(int)
    assert np.ptp(image[y - 8 : y + 8, x - 8 : x + 8]) > 40
