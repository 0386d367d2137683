"""The checks' advice names nothing that the model has, and only terms that it can take."""

import re

import numpy as np
import pytest

import spatialepi as se
from spatialepi.analysis.interrupted import its_model
from spatialepi.results.checks.cures import Cures
from spatialepi.results.checks.whereabouts import whereabouts
from tests.panels import GRID, panel, series

PANEL = panel(np.zeros((len(GRID), 1)))
OF_SERIES = ["dispersion", "period_dispersion", "autocorrelation"]
OF_PANELS = [*OF_SERIES, "area_dispersion", "moran", "moran_by_period", "total_autocorrelation"]


def cures(model):
    return Cures(model.spec, whereabouts(model.spec))


def terms(model, names):
    advice = " ".join(getattr(cures(model), name) for name in names)
    return set(re.findall(r"(?<![.\w])\w+\([^()]*\)", advice))


def test_se_its_is_not_told_to_add_its_own_terms():
    options = {"outcome": "cases", "time": "month", "at": "2016-09"}
    assert terms(its_model(series(), **options), OF_SERIES) == {"iid(month)"}
    assert terms(its_model(PANEL, **options, id="id", graph=GRID), OF_PANELS) == {
        "iid(id, month)",
        "interaction(id, month, type=3)",
    }


@pytest.mark.parametrize(
    ("present", "name", "expected"),
    [
        ("1", "area_dispersion", {"bym2(id)"}),
        ("icar(id)", "area_dispersion", {"iid(id)"}),
        ("leroux(id=ID)", "area_dispersion", set()),
        ("bym2(id, by=month)", "moran", {"bym2(id)"}),
        ("ar1(month, each=id)", "period_dispersion", {"ar1(month)", "season(month)"}),
        ("ar1(month)", "period_dispersion", {"season(month)"}),
        ("interaction(id, month, type=1)", "dispersion", set()),
        ("interaction(id, month)", "autocorrelation", set()),
        ("leroux_ar1(id, month)", "moran_by_period", set()),
        (
            "bym2(id) + interaction(id, month, 2)",
            "moran_by_period",
            {"interaction(id, month, type=4)"},
        ),
    ],
)
def test_advice_allows_for_the_terms_that_are_there(present, name, expected):
    model = se.model(f"cases ~ {present}", PANEL, id="id", time="month", graph=GRID)
    assert terms(model, [name]) == expected


def test_yearly_data_are_not_offered_a_season():
    data = series().assign(year=np.arange(1970, 2018))
    assert terms(se.model("cases ~ rw1(year)", data), ["autocorrelation"]) == {"ar1(year)"}


def test_the_warning_after_a_fit_does_not_ask_for_the_ar1_that_is_there():
    data = series(0.25 * np.sin(np.arange(48) / 2.7))
    priors = {"ar1_sigma": se.Prior("Uniform", lower=0.001, upper=0.002)}
    with pytest.warns(se.DataWarning, match="autocorrelation") as caught:
        se.fit("cases ~ its(month, at='2017-01') + ar1(month)", data, priors=priors, seed=1)
    assert str(caught[-1].message).endswith("too narrow. Add season(month).")
