import numpy as np
import pandas as pd
import pytest

import spatialepi as se
from spatialepi.results.hotspots import q_values
from tests.false_discoveries import errors, fitted_maps
from tests.stratified import STANDARD, adjusted, fitted, pooled, table


def test_rows_against_their_own_years_rate():
    overall = pooled(["year"]).loc[table().year].to_numpy()
    found = fitted().exceedance("overall")
    assert found.index.equals(table().index)
    np.testing.assert_allclose(found, (fitted().predictor.rates() > overall).mean(axis=1))


def test_periods_against_the_rate_of_all():
    weights = table().population / table().population.sum()
    truth = pooled(["year"]).gt(weights @ fitted().predictor.rates()).mean(axis=1)
    assert fitted().exceedance(by="year").to_dict() == truth.to_dict()


def test_adjusted_rates_against_the_overall_adjusted_rate():
    truth = adjusted(["id", "year"]).sub(adjusted(["year"]), level="year").gt(0).mean(axis=1)
    np.testing.assert_allclose(fitted().hotspots(age="age", standard=STANDARD).exceedance, truth)


def test_a_number():
    found = fitted().hotspots(900, per=100_000, by="id")
    np.testing.assert_allclose(found.exceedance, pooled(["id"]).gt(0.009).mean(axis=1))


def test_q_values_are_running_means_that_ties_share():
    assert q_values(np.array([0.9, 1, 0.6, 0.9])) == pytest.approx([0.2 / 3, 0, 0.15, 0.2 / 3])


def test_a_lower_floor_fills_the_list_up_to_the_rate():
    found = fitted().hotspots(min_probability=0.01, by=["id", "sex"])
    wrong = (1 - found.exceedance).sort_values()
    count = (found.spot == "hot").sum()
    assert wrong[:count].mean() <= 0.05 < wrong[: count + 1].mean()


def test_equal_rates_are_neither_hot_nor_cold():
    data = pd.DataFrame({"id": list("abc"), "y": [3, 50, 7], "n": [0.1, 0.7, 0.3]})
    fit = se.fit("y ~ 1", data, id="id", population="n", engine="laplace", seed=1)
    assert set(fit.hotspots().spot) == {"neither"}
    assert set(fit.ranks().upper) == {1}


@pytest.mark.parametrize(
    ("truth", "least_found"), [("smooth", 30), ("cluster", 8), ("scattered", 4), ("flat", 0)]
)
def test_the_false_discovery_rate_is_kept(truth, least_found):
    counts, shares, _ = np.transpose([errors(*pair) for pair in fitted_maps(truth, 25)])
    assert np.mean(shares) <= 0.05 + 2 * np.std(shares) / 5
    assert np.mean(counts) >= least_found


@pytest.mark.parametrize("options", [{"threshold": "mean"}, {"fdr": 5}, {"by": "county"}])
def test_bad_input(options):
    with pytest.raises(se.InputError):
        fitted().hotspots(**options)


def test_a_threshold_without_its_unit_warns_at_the_callers_line():
    data = pd.DataFrame({"cases": [70, 80, 90], "people": 10_000})
    fit = se.fit("cases ~ 1", data, population="people", seed=1)
    with pytest.warns(se.DataWarning, match="per=100_000") as caught:
        fit.exceedance(800)
    assert caught[0].filename == __file__
    assert fit.exceedance(800, per=100_000).between(0.4, 0.6).all()
