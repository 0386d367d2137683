import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import spatialepi as se
from spatialepi.results.checks.checklist import kuiper
from spatialepi.results.checks.discrepancies import morans_i
from spatialepi.results.checks.prior_conflict import conflicts
from spatialepi.results.replicates import replicate
from tests.graphs import lattice
from tests.studies import counts, grid_areas, island_graph
from validation.checks import CASES, GRAPH, areas, series


def test_sound_models_are_seldom_objected_to():
    objections = [not case.check(0).passed for case in CASES.values() if case.fault is None]
    # At 5% each, three or more of the twelve would happen one time in fifty.
    assert len(objections) == 12
    assert sum(objections) <= 2


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.fault])
def test_each_fault_is_named_with_a_cure(name):
    finding = CASES[name].check(0)[CASES[name].fault]
    assert not finding.passed
    assert finding.advice


def test_sicilys_dispersion_is_that_of_the_quasi_poisson_fit(reference):
    data = pd.read_csv(reference / "its_sicily" / "data.csv")
    finding = se.check(se.fit("aces ~ smokban + time", data, population="stdpop", seed=1))[
        "dispersion"
    ]
    # R's glm gives 3.559 on 56 degrees of freedom; each draw adds about 1 for each coefficient.
    assert finding.value == pytest.approx((3.559 * 56 + 3) / 59, rel=0.04)
    assert "negative_binomial" in finding.advice


def test_an_its_term_that_needs_autocorrelation_is_told_so():
    data = series(np.random.default_rng(0), 0.2, 0.7).sample(frac=1, random_state=0)
    with pytest.warns(se.DataWarning, match="autocorrelation"):
        se.impact(fit := se.fit("cases ~ its(t, at=40)", data, seed=1))
    assert "ar1(t)" in se.check(fit)["autocorrelation"].advice


def test_morans_i_agrees_with_esda():
    from esda import Moran
    from libpysal.weights import lat2W

    values = np.random.default_rng(0).normal(size=30) + np.arange(30) / 10
    theirs = Moran(values, lat2W(5, 6), transformation="B", permutations=0).I
    assert morans_i(values[:, None], lattice(5, 6))[0] == pytest.approx(theirs)


def test_kuipers_p_value_is_uniform_for_uniform_values():
    gaps = np.arange(60) / 60 - np.sort(np.random.default_rng(0).random((1000, 60)))
    chances = [kuiper(distance, 60) for distance in np.ptp(gaps, axis=1) + 1 / 60]
    assert stats.kstest(chances, "uniform").pvalue > 0.001


def test_the_prior_conflict_is_the_prior_predictive_z_of_a_gaussian_mean():
    data = pd.DataFrame({"y": np.random.default_rng(0).normal(2, 1, 25)})
    priors = {
        "Intercept": se.Prior("Normal", mu=0, sigma=0.4),
        "sigma": se.Prior("Uniform", lower=0.999, upper=1.001),
    }
    fit = se.fit("y ~ 1", data, family="gaussian", priors=priors, ess=2000, seed=1)
    assert conflicts(fit)["Intercept"] == pytest.approx(data["y"].mean() / 0.2**0.5, rel=0.02)


def test_a_tight_prior_on_sigma_conflicts_but_a_sigma_near_zero_does_not():
    def priors(rough, **options):
        data = areas(np.random.default_rng(0), rough=rough, mean=5000)
        return se.check(se.fit("cases ~ x + iid(id)", data, expected="expected", seed=1, **options))

    assert priors(0.0, priors={"iid_sigma": se.Prior("HalfNormal", sigma=10)})["priors"].passed
    tight = priors(0.8, priors={"iid_sigma": se.Prior("HalfNormal", sigma=0.1)})["priors"]
    assert "higher values of 'iid_sigma'" in tight.message


def test_a_range_is_filled_in_from_the_truncated_distribution():
    data = pd.DataFrame({"cases": ["0-12"] * 200 + ["5-8"] * 200 + ["6"] * 200})
    fit = se.fit(
        "cases ~ 1", data, priors={"Intercept": se.Prior("Normal", mu=2, sigma=1e-4)}, seed=1
    )
    actual = replicate(fit, np.arange(50)).actual.astype(int)
    for filled, allowed in ((actual[:200], np.arange(13)), (actual[200:400], np.arange(5, 9))):
        chances = stats.poisson.pmf(allowed, np.exp(2))
        found = np.bincount(filled.ravel(), minlength=allowed[-1] + 1)[allowed[0] :]
        assert stats.chisquare(found, filled.size * chances / chances.sum()).pvalue > 0.001
    assert (actual[400:] == 6).all()


def test_the_text_of_a_protected_fit_is_the_same_whatever_the_small_counts_were():
    data = areas(np.random.default_rng(0), rough=0.4)
    other = data.assign(cases=data["cases"].mask(data["cases"].between(1, 9), 10 - data["cases"]))
    texts = [
        str(
            se.check(
                se.fit(
                    "cases ~ x", d, graph=GRAPH, id="id", expected="expected", seed=1
                ).protected()
            )
        )
        for d in (data, other)
    ]
    assert texts[0] == texts[1]
    assert not re.search(r"\ba\d+\b", texts[0])


def test_the_result_prints_problems_first_and_keeps_text_as_text():
    data = areas(np.random.default_rng(0), rough=0.5).rename(columns={"id": "<b>"})
    checks = se.check(se.fit("cases ~ x", data, id="<b>", expected="expected", seed=1))
    headline, first, *_ = str(checks).splitlines()
    assert headline == f"{len(checks.problems)} of {len(checks.findings)} checks found a problem."
    assert first.startswith("PROBLEM  Dispersion.")
    assert "iid(&lt;b&gt;)" in checks._repr_html_()
    assert not checks.table.loc["dispersion", "passed"]
    assert "moran" not in checks


def test_areas_alone_give_neighbours_without_changing_the_fit():
    shapes = grid_areas()
    fit = se.fit("cases ~ x", counts(shapes.index), areas=shapes, expected="expected", seed=1)
    assert "moran" in se.check(fit)
    assert fit.spec.graph is None


def test_an_unconverged_fit_fails():
    graph = island_graph()
    with pytest.warns(se.ConvergenceWarning):
        fit = se.fit("cases ~ bym2(id)", counts(graph.ids), graph=graph, max_draws=4, seed=1)
    assert se.check(fit).problems[0].name == "convergence"


@pytest.mark.parametrize("cases", [[3], [0] * 30, ["1-9"] * 30, [2, None, 4]])
def test_degenerate_outcomes_give_no_nonsense(cases):
    checks = se.check(se.fit("cases ~ 1", pd.DataFrame({"cases": cases}), seed=1))
    assert checks.passed
    assert "nan" not in str(checks)


def test_only_a_fit_can_be_checked():
    with pytest.raises(se.InputError, match="not a Model"):
        se.check(se.model("cases ~ 1", pd.DataFrame({"cases": [1, 2]})))


def test_the_cure_for_overdispersed_strata_is_an_effect_for_each_row():
    rng = np.random.default_rng(0)
    data = pd.MultiIndex.from_product([range(30), list("abcd")], names=["id", "age"]).to_frame(
        False
    )
    data["cases"] = rng.poisson(50 * rng.lognormal(0, 0.4, len(data)))
    formula = "cases ~ age + iid(id)"
    assert "iid(id, age)" in se.check(se.fit(formula, data, seed=1))["dispersion"].advice
    assert se.check(se.fit(f"{formula} + iid(id, age)", data, seed=1))["dispersion"].passed


@pytest.mark.filterwarnings("error::spatialepi.errors.DataWarning")
def test_ranges_neither_fake_nor_hide_noise_in_an_interrupted_series():
    def fit(noise):
        rng, t = np.random.default_rng(0), np.repeat(range(24), 40)
        cases = pd.Series(rng.poisson(9 * np.exp(noise * rng.normal(size=24)[t])))
        data = pd.DataFrame({"t": t, "cases": cases.astype(str).mask(cases.between(1, 9), "1-9")})
        return se.fit("cases ~ its(t, at=12)", data.assign(n=1000), population="n", seed=1)

    assert fit(0).converged
    with pytest.warns(se.DataWarning, match="overdispersion"):
        fit(0.2)
