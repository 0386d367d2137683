import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import statsmodels.api as sm

import spatialepi as se
from spatialepi.gmrf import series
from spatialepi.spec.build import describe
from spatialepi.spec.statement import Statement
from tests.graphs import archipelago

GRAPH = se.Adjacency.from_scipy(archipelago())
DRAWS = 4000


def panel(times, ids=GRAPH.ids):
    rows = pd.MultiIndex.from_product([ids, times], names=["id", "t"]).to_frame(index=False)
    return rows.assign(y=5, spared=rows["id"].isin(GRAPH.ids[:10]))


def build(terms, data):
    return describe(Statement(f"y ~ {terms}", data, graph=GRAPH))


def simulate(term, fitted, wanted, **values):
    """Draw from the prior at the fitted times, and continue to the wanted ones."""
    (block,) = build(term, panel(fitted)).blocks
    rng = np.random.default_rng(0)
    own = block.field.draw(rng, DRAWS, *values.values()).T
    design, draw_new = block.place(panel(wanted))
    new = draw_new(rng, own, {name: np.full(DRAWS, value) for name, value in values.items()})
    return (design @ np.vstack([own, new])).reshape(len(GRAPH), len(wanted), DRAWS)


@pytest.mark.parametrize("order", [1, 2])
def test_walks_go_on_with_the_same_steps_in_both_directions(order):
    path = simulate(f"rw{order}(t)", range(20), range(-5, 30))[0]
    steps = np.diff(path, order, axis=0) * series.walk_scale(20, order) ** 0.5
    np.testing.assert_allclose(np.cov(steps), np.eye(35 - order), atol=0.08)


@pytest.mark.parametrize(("each", "shared"), [("", 1), (", each=id", 0)])
def test_ar1_stays_stationary(each, shared):
    paths = simulate(f"ar1(t{each})", range(6), range(-2, 9), ar1_rho=0.7)
    expected = scipy.linalg.toeplitz(0.7 ** np.arange(11))
    np.testing.assert_allclose(np.cov(paths[3]), expected, atol=0.08)
    assert np.corrcoef(paths[3, -1], paths[4, -1])[0, 1] == pytest.approx(shared, abs=0.06)


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
def test_interactions_go_on_as_they_began(kind):
    paths = simulate(f"interaction(id, t, type={kind})", range(5), range(7))
    noise = np.diff(paths, axis=1) if kind in (2, 4) else paths
    first, last = np.cov(noise[:, 0]), np.cov(noise[:, -1])
    np.testing.assert_allclose(last, first, atol=0.12 * first.max())
    assert (abs(paths[:20].sum(axis=0)).max() < 1e-4) == (kind > 2)


def test_leroux_ar1_goes_forward_only():
    rhos = {"leroux_ar1_rho_space": 0.8, "leroux_ar1_rho_time": 0.5}
    paths = simulate("leroux_ar1(id, t)", range(4), range(6), **rhos)
    innovations = np.cov(paths[:, 5] - 0.5 * paths[:, 4])
    np.testing.assert_allclose(innovations, np.cov(paths[:, 0]), atol=0.12 * innovations.max())
    with pytest.raises(se.InputError, match="cannot predict '-1'"):
        simulate("leroux_ar1(id, t)", range(4), [-1], **rhos)


def test_a_far_forecast_warns():
    with pytest.warns(se.DataWarning, match="11 periods, from 20"):
        simulate("rw1(t)", range(20), [30])


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        ("rw2(t)", "rw2_trend"),
        ("rw2(t) + t", "t"),
        ("trend(t) + bym2(id, by=t)", "trend_slope"),
        (
            "its(t, at=5) + its(t, at=9, impact='level')",
            "its_trend its_level its_slope its_2_level",
        ),
        ("its(t, at=5, impact='slope', name='ban') + rw2(t)", "its_trend ban_slope"),
        ("rw2(t) + its(t, at=5, impact='slope')", "its_trend its_slope"),
        (
            "its(t, at=5, impact='level', control=spared)",
            "its_trend its_treated its_treated_trend its_shared_level its_level",
        ),
        ("season(t, period=4, harmonics=1)", "season_sin1 season_cos1"),
        ("season(t, period=3, kind='factor')", "season[2] season[3]"),
    ],
)
def test_coefficients(terms, names):
    assert build(terms, panel(range(14))).coefficients.names == ("Intercept", *names.split())


def test_the_origin_and_spelling_of_time_change_nothing():
    months = pd.period_range("2002-01", periods=24, freq="M")
    numbered = build("its(t, at=112) + season(t, period=12)", panel(range(100, 124)))
    dated = build("its(t, at='2003-01') + season(t)", panel(months.strftime("%b %Y")))
    np.testing.assert_allclose(dated.coefficients.design, numbered.coefficients.design, atol=1e-12)


def test_areas_may_start_at_different_times_or_never():
    data = panel(range(10), GRAPH.ids[:3]).assign(start=np.repeat([4, 7, np.nan], 10))
    spec = build("its(t, at=start, impact='level', vary=id)", data)
    level = spec.coefficients.design[:, spec.coefficients.names.index("its_level")]
    assert level.reshape(3, 10).sum(axis=1).tolist() == [6, 3, 0]
    np.testing.assert_array_equal(spec.designs["its_level_iid_departure"].sum(axis=1), level)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("its(t, at=40)", "outside the data"),
        ("its(t, at=1)", "too few periods"),
        ("its(t, at=5, control=id)", "true and false"),
        ("its(t, at=[5, 8])", "term for each"),
        ("season(t)", "needs a period"),
        ("season(t, 4, kind='wave')", "kind must be"),
        ("interaction(id, t, type=5)", "1, 2, 3 or 4"),
    ],
)
def test_refusals(terms, message):
    with pytest.raises(se.InputError, match=message):
        build(terms, panel(range(14)))


def test_the_default_fourier_priors_leave_a_season_like_influenza_alone():
    angle = 2 * np.pi * np.arange(156) / 52
    waves = np.column_stack([f(k * angle) for k in (1, 2) for f in (np.sin, np.cos)])
    mean = np.exp(1 + waves @ [1.5, 2.5, 0.3, -0.6])  # the peak is some 500 times the trough
    data = pd.DataFrame({"t": range(156), "y": np.random.default_rng(0).poisson(mean)})
    fit = se.fit("y ~ season(t, period=52)", data, ess=2000, seed=1)
    plain = sm.GLM(data["y"].to_numpy(), sm.add_constant(waves), sm.families.Poisson()).fit()
    assert fit.model.priors["season_cos2"] == "Normal(mu=0, sigma=0.75)"
    assert (abs(fit.summary()["mean"] - plain.params) < 0.25 * plain.bse).all()


def test_an_indicator_is_not_taken_for_a_column_of_starts():
    data = panel(range(1, 13))
    with pytest.raises(se.InputError, match="marked run from 7 to 12"):
        build("its(t, at=after)", data.assign(after=(data["t"] >= 7).astype(int)))
    centred = panel(range(-6, 6))
    spec = build("its(t, at=start)", centred.assign(start=centred["spared"].astype(int)))
    assert list(spec.terms[0].details.starts) == [6, 7]
