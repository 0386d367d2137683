import datetime as dt
import re

import numpy as np
import pandas as pd
import pytest

from spatialepi.errors import DataWarning, InputError
from spatialepi.timeline.axis import period_days, time_axis
from spatialepi.timeline.weeks import week_numbers, week_start

MONTHS = pd.date_range("2002-01-01", periods=60, freq="MS")
QUARTERS = pd.period_range("2001Q3", periods=60, freq="Q")
WEEKS = pd.date_range("2020-06-01", periods=60, freq="7D")  # crosses a week 53
DAYS = pd.date_range("2020-02-01", periods=60)
COLUMNS = {
    "period": [np.arange(60) - 7, np.arange(60.0) * 10, 2002 + np.round(np.arange(60) / 12, 2)],
    "year": [
        np.arange(1960, 2020),
        np.arange(1960, 2020).astype(str),
        [f"{year}/{(year + 1) % 100:02}" for year in range(1960, 2020)],
        pd.period_range("1960", periods=60, freq="Y"),
        pd.date_range("1960", periods=60, freq="YE"),
        pd.date_range("1960", periods=60, freq="YS").strftime("%d/%m/%Y"),
    ],
    "quarter": [
        QUARTERS,
        QUARTERS.astype(str),
        QUARTERS.strftime("Q%q %Y"),
        QUARTERS.strftime("%Y.%q").astype(float),
        QUARTERS.end_time,
        QUARTERS.start_time,
    ],
    "month": [
        MONTHS,
        MONTHS.date,
        MONTHS.tz_localize("Asia/Tokyo"),
        MONTHS + pd.offsets.MonthEnd(),
        pd.date_range("2002-01-01", periods=60, freq="WOM-1MON"),
        MONTHS.to_period("M"),
        MONTHS.strftime("%Y.%m"),
        MONTHS.strftime("%Y.%m").astype(float),
        pd.Categorical(MONTHS.strftime("%B %Y")),
        MONTHS.strftime("%Y%m").astype(int),
        *map(MONTHS.strftime, ["%Y-%m", "%b-%y", "%m/%Y", "%YM%m", "%Y-%m-%d", "%b., %Y"]),
    ],
    "week": [
        WEEKS,
        WEEKS.to_period("W"),
        WEEKS.strftime("%G%V").astype(int),
        *map(
            WEEKS.strftime,
            ["%G-W%V", "%GW%V", "%G-%V", "%G.%V", "Week %V, %G", "%d/%m/%Y", "%m/%d/%y"],
        ),
    ],
    "day": [
        DAYS,
        DAYS.strftime("%Y%m%d").astype(int),
        *map(DAYS.strftime, ["%d.%m.%Y", "%d%b%Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z", "%d-%b-%y"]),
    ],
}


@pytest.mark.parametrize(
    ("step_name", "column"), [(name, c) for name, columns in COLUMNS.items() for c in columns]
)
def test_gaps_are_elapsed_time_in_any_spelling_and_order(step_name, column):
    kept = np.random.default_rng(0).permutation(np.r_[0:20, 25:60, 3:9])
    values = pd.Series(column).iloc[kept]
    axis = time_axis(values)
    assert (axis.size, axis.step_name) == (60, step_name)
    np.testing.assert_array_equal(axis.positions(values), kept)
    assert axis.position(pd.Series(column).iloc[22]) == 22
    beyond = np.arange(-3, 70)
    np.testing.assert_array_equal(axis.positions(axis.labels_at(beyond)), beyond)


@pytest.mark.parametrize(
    ("column", "value", "first", "last"),
    [
        (MONTHS, "2005-01-10", 36, 36),
        (MONTHS, 2005, 36, 47),
        (MONTHS.strftime("%b-%y"), dt.date(2005, 1, 1), 36, 36),
        (MONTHS + pd.offsets.MonthEnd(), pd.Period("2005-01"), 36, 36),
        (QUARTERS, "2002-02-14", 2, 2),
        (DAYS, "March 2020", 29, 59),
        (DAYS.strftime("%d/%m/%Y"), "02/03/2020", 30, 30),
        (DAYS.strftime("%m/%d/%Y"), "02/03/2020", 2, 2),
        (WEEKS, "2020-W53", 30, 30),
        (WEEKS.strftime("%G-W%V"), np.datetime64("2021-01-03"), 30, 30),
        (WEEKS.strftime("%G-%V"), "2021-02", 32, 32),
        (np.arange(2000, 2010), "2004-01-01", 4, 4),
    ],
)
def test_one_time_may_be_written_another_way(column, value, first, last):
    axis = time_axis(pd.Series(column))
    assert (axis.position(value), axis.position(value, last=True)) == (first, last)


def test_iso_weeks_agree_with_the_standard_library():
    days = pd.date_range("1995-01-01", "2030-12-31")
    year, week, weekday = days.isocalendar().to_numpy(int).T
    dates = days.to_numpy().astype("datetime64[D]")
    np.testing.assert_array_equal(week_start(year, week), dates - (weekday - 1))
    np.testing.assert_array_equal(week_numbers(dates, "iso"), [year, week])


def test_mmwr_weeks_have_their_own_long_years():
    starts = week_start([2014, 2015, 2020, 2025], [53, 1, 1, 53], "mmwr").astype(str)
    assert starts.tolist() == ["2014-12-28", "2015-01-04", "2019-12-29", "2025-12-28"]
    assert time_axis(pd.Series(["2014-W52", "2014-W53", "2015-W01"])).size == 3
    assert time_axis(pd.Series([201551, 201552, 201601])).size == 3
    assert time_axis(pd.Series(["2015-W51", "2015-W52", "2016-W01"])).size == 4
    assert time_axis(pd.Series(["2014EW51", "2014EW52", "2015EW01"])).size == 4
    with pytest.raises(InputError, match="no week '2014-W53'"):
        week_start(2014, 53)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("months", [slice(None), slice(12), [0, 1, 2, 6]])
def test_first_days_of_months_could_be_days_of_january(spelling, months):
    with pytest.raises(InputError, match="day first or month first") as error:
        time_axis(pd.Series(MONTHS[months].strftime(spelling)))
    assert {"2002-01-02", "2002-02-01"} <= set(re.findall(r"[0-9-]{10}", str(error.value)))


def test_a_weekly_report_that_slips_a_day_stays_weekly():
    dates = pd.Series(WEEKS)
    dates[[0, 30]] += pd.Timedelta(days=1)
    with pytest.warns(DataWarning, match="2020-06-02"):
        axis = time_axis(dates)
    np.testing.assert_array_equal(axis.positions(dates), np.arange(60))


def test_period_days():
    np.testing.assert_array_equal(period_days(MONTHS), MONTHS.days_in_month)
    lengths = (QUARTERS.end_time - QUARTERS.start_time).days + 1
    for column in (QUARTERS, QUARTERS.start_time, QUARTERS.end_time):
        np.testing.assert_array_equal(period_days(column), lengths)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1, None, 3], "'when' is empty in rows 1"),
        (["2020", "2021", "Total"], "not times: 'Total'"),
        (["2020-01-31", "2020-02-31"], "not times: '2020-02-31'"),
        (["2020-01-31", "Feb 2020"], "more than one way"),
        (["Jan", "Feb"], "not times"),
        ([*range(202001, 202013), 202100], "'202100'"),
        ([0.1, 0.2, 0.35, 0.9], "not whole steps"),
        ([43831, 43862, 43891, 43922], "day numbers"),
        ([1, 2, 10**9], "the limit"),
        (pd.date_range("2020", periods=48, freq="h"), "several times a day"),
    ],
)
def test_bad_columns_are_named(column, message):
    with pytest.raises(InputError, match=message):
        time_axis(pd.Series(column, name="when"))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (WEEKS, "2020-06-03", "2020-06-01 and 2020-06-08"),
        (MONTHS, 37, "the way that column is written"),
        (MONTHS, "01/02/2005", "day first or month first"),
        (np.arange(60), "2005-01", "the way that column is written"),
        (np.arange(60), 36.5, "36 and 37"),
    ],
)
def test_a_time_off_the_axis_is_refused(column, value, message):
    with pytest.raises(InputError, match=message):
        time_axis(pd.Series(column)).position(value)
