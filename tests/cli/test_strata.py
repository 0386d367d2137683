import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import spatialepi as se
from spatialepi.cli.inputs import Inputs
from spatialepi.cli.modelling import build_model
from spatialepi.cli.options import Adjustment, Columns, Design
from spatialepi.epi.censored import stratum_rates
from spatialepi.epi.groups import group_rows
from spatialepi.epi.tallies import Tally
from tests.reporting.studies import AREAS, panel

COLUMNS = Columns(id="id", cases="cases", population="population")


def standardised(table, protect, **design):
    return build_model(Inputs(table, AREAS), COLUMNS, Design(**design), Adjustment(), protect).spec


@pytest.mark.parametrize("rate", [0.0002, 0.003, 0.02])
def test_rates_from_ranges_maximise_the_likelihood(rate):
    rng = np.random.default_rng(0)
    people = rng.uniform(100, 3000, 200)
    counts = rng.poisson(rate * people).astype(float)
    small = (counts >= 1) & (counts <= 9)
    lower, upper = np.where(small, 1, counts), np.where(small, 9, counts)

    def misfit(log_rate):
        below = stats.poisson(np.exp(log_rate) * people).cdf
        return -np.log(below(upper) - below(lower - 1)).sum()

    best = optimize.minimize_scalar(misfit, bounds=np.log(rate) + np.array([-0.4, 0.4]))
    found = stratum_rates(Tally(lower, upper, people), group_rows(pd.DataFrame(people), None))
    assert found[0] == pytest.approx(np.exp(best.x), rel=1e-4)


def test_known_counts_are_added_up_with_their_covariates():
    table = panel().assign(x=np.tile(np.arange(20), 3))
    spec = standardised(table, None, strata=["year"], covariate=["x"])
    keywords = {"id": "id", "cases": "cases", "population": "population", "strata": "year"}
    expected = se.expected_counts(table, **keywords)
    np.testing.assert_allclose(spec.outcome.size, expected["expected"])
    np.testing.assert_array_equal(spec.outcome.exact, expected["cases"])


def test_reference_rates_set_the_expected_counts(tmp_path):
    pd.DataFrame({"year": [2019, 2020, 2021], "rate": [0.001, 0.002, 0.004]}).to_csv(
        tmp_path / "rates.csv", index=False
    )
    table = panel().assign(cases=np.arange(60))
    spec = standardised(table, 10, strata=["year"], reference=tmp_path / "rates.csv")
    np.testing.assert_allclose(spec.outcome.size, np.repeat([10, 20, 40], 20))


def test_hiding_a_third_of_pennsylvanias_cells_hardly_moves_its_expected_counts(reference):
    table = se.read_table(reference / "pennsylvania_lung" / "strata.csv", id="id")
    design = Design(strata=["race", "gender", "age"])
    hidden, known = (
        build_model(Inputs(table), COLUMNS, design, Adjustment(), below).spec
        for below in (10, None)
    )
    np.testing.assert_allclose(
        hidden.data.groupby("id")[hidden.exposure.column].sum(), known.outcome.size, 0.02
    )
