import numpy as np
import pandas as pd
import pytest

import spatialepi as se
from tests.studies import counts, grid_areas, island_graph

GRAPH = island_graph()
DATA = counts(GRAPH.ids).assign(group=list("pqrs") * 7)


def build(formula="cases ~ x + bym2(id)", data=DATA, **options):
    return se.model(formula, data, **({"graph": GRAPH, "expected": "expected"} | options)).spec


def with_cell(column, value, row=3):
    return DATA.assign(**{column: DATA[column].astype(object).mask(DATA.index == row, value)})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (with_cell("id", "nowhere"), "'nowhere'"),
        (with_cell("id", "a07"), "duplicate.*'a07'"),
        (pd.concat([DATA, DATA]), "duplicate.*'a00'"),
        (with_cell("cases", -2), "'cases'.*-2.*negative"),
        (with_cell("cases", 2.5), r"'cases'.*2\.5.*whole"),
        (with_cell("cases", "*"), "suppressed="),
        (with_cell("expected", 0), "no exposure.*'expected'.*'a03'"),
        (with_cell("expected", None), "'expected' is empty.*'a03'"),
        (with_cell("expected", -1), "'expected' is negative.*'a03'"),
        (with_cell("x", None), "'x' is missing.*'a03'"),
        (with_cell("x", "high"), r"'x' must hold numbers.*'high'.*C\(x\)"),
        (DATA.assign(x=DATA["x"].astype(str)), "stored as text"),
        (DATA.assign(x=4.0), "'x' has the same value"),
        (DATA.drop(columns="x"), "no column 'x'"),
        (DATA[:0], "no rows"),
        ("cases.csv", "read_table"),
    ],
)
def test_bad_data_are_named(data, message):
    with pytest.raises(se.InputError, match=message):
        build(data=data)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + bym2(id)", "outcome ~ terms"),
        ("cases ~ x +", "Cannot read"),
        ("cases ~ (1 | group)", r"iid\(group\)|Cannot read"),
        ("log(cases) ~ x", "one column"),
        ("cases ~ bim2(id)", "may not hold 'bim2.*bym2"),
        ("cases ~ bym2(area)", "no id column 'area'"),
        ("cases ~ bym2(id, scale=1)", "bym2 takes"),
        ("cases ~ bym(id, scale=no)", "True or False"),
        ("cases ~ x:bym2(id)", "by="),
        ("cases ~ log(x)", r"log\(x\).* not a finite number"),
        ("cases ~ x + I(2 * x + 1)", "cannot tell apart"),
        ("cases ~ x + cases", "is the outcome"),
        ("cases ~ offset(expected * 1000)", "log scale"),
        ("cases ~ iid(group, name=a) + iid(id, name=a)", "both called"),
        ("cases ~ 0", "no terms"),
        ("cases ~ I(x.to_csv('f'))", "may not hold"),
        ("cases ~ I(__import__('os'))", "may not hold"),
        ("cases ~ np.load('f')", "may not hold"),
        ("cases ~ I((x).__class__)", "may not hold"),
        ("cases ~ I(x[0])", "may not hold"),
        ("cases ~ I(x + 9**9**9)", "may not hold"),
    ],
)
def test_bad_formulas_are_explained(formula, message):
    with pytest.raises(se.InputError, match=message):
        build(formula)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poison"}, "Unknown family"),
        ({"population": "expected"}, "population= and expected="),
        ({"family": "binomial"}, "takes trials="),
        ({"family": "bernoulli", "expected": None}, "exceeds 1"),
        ({"expected": "exp"}, "no expected column 'exp'"),
        ({"graph": None}, "areas="),
        ({"graph": GRAPH.matrix}, "Adjacency"),
        ({"areas": grid_areas()}, "no shape.*'a20'"),
        ({"priors": {"bym2_sgma": se.Prior("HalfNormal")}}, "Did you mean 'bym2_sigma'"),
        ({"priors": {"x": 1}}, "must be a se.Prior"),
        ({"priors": {"bym2_rho": se.Prior("Uniform", lower=2, upper=3)}}, "allows none"),
        ({"priors": dict.fromkeys(["bym2_sigma", "bym2_variance"], se.Prior("HalfNormal"))}, "one"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(se.InputError, match=message):
        build(**options)


def test_strata_may_share_an_area_but_a_copied_row_may_not():
    strata = pd.concat([DATA.assign(sex="f"), DATA.assign(sex="m")], ignore_index=True)
    assert len(build(data=strata).data) == 56
    assert len(build("cases ~ sex + bym2(id)", strata[:30]).data) == 30
    with pytest.raises(se.InputError, match=r"duplicate.*'a05'"):
        build(data=pd.concat([strata, strata[5:6]]))


def test_columns_with_any_name_work_in_formulas():
    names = {"cases": "total.cases", "x": "décès par an", "group": "a+b {{c}}", "id": "class"}
    data = DATA.rename(columns=names)
    spec = build("Total.Cases ~ décès par an + `a+b {{c}}` + bym2(class)", data)
    assert spec.coefficients.names[:3] == ("Intercept", "décès par an", "a+b {{c}}[T.q]")
    np.testing.assert_array_equal(spec.coefficients.design[:, 1], DATA["x"])
    assert spec.id == "class"


def test_an_offset_is_an_exposure_under_a_neutral_label():
    spec = build("cases ~ bym2(id) + offset(np.log(expected))", expected=None)
    np.testing.assert_allclose(spec.outcome.size, DATA["expected"])
    assert (spec.measure, build().measure) == ("ratio", "relative_risk")


def test_default_priors_follow_a_covariates_units():
    plain, rescaled = build(), build(data=DATA.assign(x=1000 * DATA["x"] + 5e4))
    first, second = plain.coefficients.priors, rescaled.coefficients.priors
    assert first["x"].params["sigma"] == pytest.approx(1000 * second["x"].params["sigma"])
    assert first["centered_intercept"] == second["centered_intercept"]


def test_a_factor_without_an_intercept_has_priors_at_the_crude_level():
    spec = build("cases ~ 0 + group", DATA.assign(expected=DATA["expected"] * 1e5))
    crude = np.log(DATA["cases"].sum() / DATA["expected"].sum() / 1e5)
    for prior in spec.coefficients.priors.values():
        assert prior.params["mu"] == pytest.approx(crude, abs=0.01)


def test_terms_are_named_as_documented():
    formula = "cases ~ bym(id) + leroux(id) + car(id, name=c) + iid(group) + iid(group, by=x)"
    assert [hyper.name for hyper in build(formula).hyperparameters] == [
        *("bym_spatial_sigma", "bym_iid_sigma", "leroux_sigma", "leroux_rho", "c_sigma", "c_rho"),
        *("iid_sigma", "iid_2_sigma"),
    ]


def test_later_edits_to_the_table_do_not_reach_the_model():
    data = DATA.copy()
    spec = build(data=data)
    data.loc[0, "cases"] = 999
    assert spec.statement.data.loc[0, "cases"] == DATA.loc[0, "cases"]


def test_a_term_from_lme4_is_answered_with_its_counterpart():
    with pytest.raises(se.InputError, match=r"write iid\(group\)"):
        se.model("y ~ (1 | group)", pd.DataFrame({"y": [1, 2], "group": ["a", "b"]}))
