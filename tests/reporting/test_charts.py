import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spatialepi.reporting.charts import Line, Ruler, TimeChart
from spatialepi.reporting.scale import Estimate, percent_change
from spatialepi.reporting.sentences import listed
from spatialepi.timeline.axis import time_axis


@given(st.lists(st.floats(1e-6, 1e9), min_size=1, max_size=4), st.booleans())
def test_a_ruler_covers_its_values_with_few_distinct_labels(values, logarithmic):
    ruler = Ruler.over(values, logarithmic)
    assert ruler.marks[0] <= min(values) * (1 + 1e-9)
    assert ruler.marks[-1] >= max(values) * (1 - 1e-9)
    assert 2 <= len({tick.label for tick in ruler.ticks}) == len(ruler.ticks) <= 8


def test_equal_ratios_take_equal_room():
    half, one, double = Ruler.over([0.5, 2], logarithmic=True).place(np.array([0.5, 1, 2]))
    assert one - half == pytest.approx(double - one)


@pytest.mark.parametrize(
    ("times", "labels"),
    [
        (range(1968, 1989), ["1970", "1975", "1980", "1985"]),
        (pd.date_range("2018-06", periods=40, freq="MS"), ["2019", "2020", "2021"]),
        (
            pd.date_range("2020-01", periods=8, freq="MS"),
            ["2020-01", "2020-03", "2020-05", "2020-07"],
        ),
    ],
)
def test_time_is_labelled_at_round_values(times, labels):
    axis = time_axis(pd.Series(times, name="t"))
    line = Line("", "", np.arange(axis.size), np.ones((3, axis.size)))
    chart = TimeChart(axis, "", [line], (np.array([]), np.array([])), True)
    assert [tick.label for tick in chart.time_ticks] == labels


@pytest.mark.parametrize(
    ("ratio", "words"),
    [
        ((0.88, 0.8, 0.95), "12% lower (95% interval 5% to 20%)"),
        ((1.01, 0.98, 1.04), "1.0% higher (95% interval 2.0% lower to 4.0% higher)"),
        ((3.2, 2.5, 4), "3.2 times as high (95% interval 2.5 to 4.0)"),
    ],
)
def test_ratios_in_words(ratio, words):
    assert percent_change(Estimate(*ratio)) == words


def test_names_in_a_list_stay_apart():
    assert listed(["Ayr", "Bute", "Coll"]) == "Ayr, Bute and Coll"
    assert listed(["Argyll and Bute", "Coll"]) == "Argyll and Bute; and Coll"
