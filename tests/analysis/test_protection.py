import io

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import spatialepi as se
from spatialepi.analysis.protection import (
    protected_statement,
    publishable_statement,
    uses_substitutes,
)
from spatialepi.atlas.outcomes import split
from spatialepi.epi import substitutes
from spatialepi.errors import DataWarning
from spatialepi.spec.build import describe
from tests.small_counts import by_hand, expected, strata

pytestmark = pytest.mark.filterwarnings(
    "error::spatialepi.errors.DataWarning", "ignore:Column 'expected' is rounded"
)


def protected(table, below=10, formula="cases ~ 1", **options):
    roles = {"time": "year"} if "year" in table else {}
    roles |= {} if "offset" in formula else {"expected": "expected"}
    return describe(protected_statement(se.model(formula, table, **roles | options).spec, below))


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))


def in_another_process(table):
    substitutes._REMEMBERED.clear()
    return through_csv(table)


def with_ranges(table):
    return table.assign(cases=table["cases"].astype(str).mask(table["cases"].between(1, 9), "1-9"))


def with_covariate(table):
    return pd.DataFrame({"id": table["id"], "x": 0.5}).merge(table)


WAYS = {
    "strata": expected,
    "no strata": lambda table: expected(table, strata=None),
    "pooled periods": lambda table: expected(table, by="year"),
    "separate periods": lambda table: expected(table, by="year", pooled=False),
    "shuffled subset": lambda table: expected(table)[:15].sample(frac=1, random_state=0),
    "merged": lambda table: with_covariate(expected(table)),
    "copied cell by cell": lambda table: pd.DataFrame(expected(table).to_dict("list")),
    "ranges written in": lambda table: with_ranges(expected(table)),
    "its own reference": lambda table: expected(table, strata=None, reference=table),
    "a file": lambda table: through_csv(expected(table, strata=None)),
    "rounded": lambda table: expected(table).round(1),
    "by hand": by_hand,
    "by hand for each period": lambda table: by_hand(table, ["year"]),
}


@pytest.mark.parametrize("way", WAYS)
def test_protected_expected_counts_are_close_and_tell_nothing(way):
    tables = [WAYS[way](strata(count)) for count in (3, 7)]
    assert not tables[0]["expected"].equals(tables[1]["expected"])
    three, seven = map(protected, tables)
    np.testing.assert_array_equal(three.outcome.size, seven.outcome.size)
    assert three.statement.data.attrs == seven.statement.data.attrs
    np.testing.assert_allclose(three.outcome.size, tables[0]["expected"], rtol=0.05)
    assert uses_substitutes(three)
    assert protected_statement(three, 10) is None


@pytest.mark.parametrize("make", [expected, by_hand])
@pytest.mark.parametrize(
    "options",
    [
        {"below": 8},
        {"below": 20},
        *({"formula": f"cases ~ offset({x})"} for x in ("log(expected)", "x")),
    ],
)
def test_other_thresholds_and_offsets_tell_nothing(make, options):
    tables = (make(strata(count)).assign(x=lambda t: np.log(t["expected"])) for count in (3, 7))
    three, seven = (protected(table, **options) for table in tables)
    np.testing.assert_array_equal(three.outcome.size, seven.outcome.size)


@pytest.mark.parametrize(("lost", "count", "below"), [(True, 3, 10), (False, 12, 20)])
def test_in_another_process_or_above_ten_the_total_is_the_likeliest(lost, count, below):
    table = expected(strata(count))
    if lost:
        table = in_another_process(table)
    outcome = protected(table, below).outcome

    def misfit(total):
        cdf = stats.poisson(total * outcome.size / outcome.size.sum()).cdf
        return -np.log(cdf(outcome.upper) - cdf(outcome.lower - 1)).sum()

    best = optimize.minimize_scalar(misfit, bounds=table["cases"].sum() + np.array([-20, 20]))
    assert outcome.size.sum() == pytest.approx(best.x, abs=1e-3)


def test_outside_expected_counts_are_left_alone():
    table = strata(3).assign(population=1000)
    total = table["cases"].sum() + 2  # whole, and one that the ranges allow
    own = expected(table)
    tables = [
        expected(table, reference={"young": 0.00312345, "old": 0.0098765}),
        expected(table, reference={"young": 0.003, "old": 0.01}),
        own.assign(expected=own["expected"].round(1) + 1),
        expected(table, reference={"young": 0.00312345, "old": total / 40_000 - 0.003}).round(1),
        own.assign(expected=np.sqrt(np.arange(20) + 2)),
    ]
    rate = total / strata(3)["population"].sum()
    tables.append(expected(strata(3), reference={"young": rate, "old": rate}))
    for given in tables:
        spec = protected(given)
        np.testing.assert_array_equal(spec.outcome.size, given["expected"])
        assert not uses_substitutes(spec)


ROUNDINGS = {
    **{f"{n} decimals": lambda x, n=n: x.round(n) for n in (0, 1, 2, 4, 6)},
    **{f"{n} digits": lambda x, n=n: x.map(lambda v: float(f"{v:.{n}g}")) for n in (3, 6, 9)},
    "single precision": lambda x: x.astype(np.float32),
}


@pytest.mark.parametrize("by", [[], ["year"]])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounded_expected_counts_tell_nothing_beside_their_population(rounding, by):
    tables = [by_hand(strata(count), by) for count in (3, 7)]
    three, seven = (
        protected(t.assign(expected=ROUNDINGS[rounding](t["expected"]))) for t in tables
    )
    np.testing.assert_array_equal(three.outcome.size, seven.outcome.size)
    np.testing.assert_allclose(three.outcome.size, protected(tables[0]).outcome.size)
    assert uses_substitutes(three)


@pytest.mark.parametrize("decimals", [1, 2, 4])
def test_rounded_expected_counts_alone_lose_their_total(decimals):
    tables = [by_hand(strata(n)).drop(columns="population").round(decimals) for n in (1, 9)]
    with pytest.warns(DataWarning, match="rescaled to hide their total"):
        one, nine = (protected(table).outcome.size.sum() for table in tables)
    assert one == pytest.approx(nine, abs=0.1)


def one_small_count(seed, decimals):
    """Sixty areas with rounded expected counts alone, and what a reader needs to remake them."""
    rng = np.random.default_rng(seed)
    people = rng.integers(3000, 9000, 60)
    cases = np.r_[rng.integers(1, 10), rng.poisson(people[1:] / 150).clip(10)]

    def table(cases):
        own = (cases.sum() * people / people.sum()).round(decimals)
        return pd.DataFrame({"cases": cases, "expected": own})

    return cases, table


@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_a_total_found_from_the_pattern_of_rounding_leaves_a_small_count_open(decimals):
    """Each other small count, with the total kept, must give the same protected table."""
    for seed in range(5):
        cases, table = one_small_count(seed, decimals)
        seen = protected(table(cases)).outcome
        covers = np.flatnonzero(seen.censored)[1:]
        assert len(covers) == 5
        np.testing.assert_array_equal(cases.clip(seen.lower, seen.upper), cases)
        for small in range(1, 10):
            other = np.r_[small, seen.lower[1:]].astype(int)
            other[covers] += (cases.sum() - other.sum() - 9 * np.arange(5)).clip(0, 9)
            assert other.sum() == cases.sum()
            same = protected(table(other)).outcome
            np.testing.assert_array_equal(
                [same.lower, same.upper, same.size], [seen.lower, seen.upper, seen.size]
            )


def test_large_counts_stay_exact_where_the_total_is_safe_or_shared_among_many():
    cases, table = one_small_count(0, 1)
    beside = by_hand(strata(3)).round(1)
    for given in (table(np.r_[1:7, cases[6:]]), one_small_count(0, 14)[1](cases), beside):
        outcome = protected(given).outcome
        np.testing.assert_array_equal(outcome.censored, given["cases"].between(1, 9))


@pytest.mark.parametrize("ratio", [0.5, 0.8, 0.9, 1.0, 1.1, 1.25, 2])
def test_outside_counts_that_match_by_chance_move_little_whatever_is_hidden(ratio):
    rng = np.random.default_rng(0)
    outside = rng.uniform(1, 6, 200).round(1)
    table = pd.DataFrame({"cases": rng.poisson(ratio * outside), "expected": outside})
    size = protected(table).outcome.size
    assert abs(size.sum() - outside.sum()) < table["cases"].sum() ** 0.5
    assert np.ptp(np.log(size / outside)) <= 0.02  # each within 1% of a common factor
    other = table.assign(cases=table["cases"].mask(table["cases"].between(1, 9), 7))
    np.testing.assert_array_equal(protected(other).outcome.size, size)


def test_rounded_outside_counts_keep_their_trend():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"year": np.repeat(range(8), 60), "expected": rng.uniform(2, 4, 480)})
    table = table.round(1).assign(cases=rng.poisson(table["expected"] * (0.8 + table["year"] / 20)))
    moved = (protected(table).outcome.size / table["expected"]).groupby(table["year"]).mean()
    assert np.ptp(moved) < 0.005


def test_a_population_that_matches_by_chance_is_left_alone():
    table = by_hand(strata(3)).round(1).rename(columns={"expected": "thousands"})
    spec = protected(table, expected=None, population="thousands")
    np.testing.assert_array_equal(spec.outcome.size, table["thousands"])


def test_shares_from_a_file_do_not_single_out_the_hidden_count():
    """A reader who knows the populations can try each total of the strata, and compare."""
    rows = strata(3)
    rows.loc[5, "cases"] = 20  # leaves one count hidden

    def sizes(young, old):
        table = rows.copy()
        table.loc[0, "cases"] += young + old
        table.loc[[8, 9], "cases"] += [-old, old]
        return protected(in_another_process(expected(table))).outcome.size

    published = sizes(0, 0)
    for change in (-2, 2, 4):
        assert any(np.array_equal(sizes(change - old, old), published) for old in range(-3, 5))


@pytest.mark.parametrize(
    "logged", [np.log, lambda x: np.log(x).round(3), lambda x: np.log(x.round(2))]
)
def test_logged_expected_counts_tell_nothing(logged):
    tables = [by_hand(strata(count)) for count in (3, 7)]
    three, seven = (
        protected(t.assign(expected=logged(t["expected"])), formula="cases ~ offset(expected)")
        for t in tables
    )
    np.testing.assert_array_equal(three.outcome.size, seven.outcome.size)
    np.testing.assert_allclose(three.outcome.size, protected(tables[0]).outcome.size)
    assert uses_substitutes(three)
    assert protected_statement(three, 10) is None


def test_a_logged_population_is_left_alone():
    table = by_hand(strata(3))
    spec = protected(table.assign(x=np.log(table["population"])), formula="cases ~ offset(x)")
    np.testing.assert_allclose(spec.outcome.size, table["population"])


def test_expected_counts_worked_out_in_the_formula_are_warned_of():
    table = by_hand(strata(3)).eval("rate = expected / population")
    with pytest.warns(DataWarning, match="within the formula"):
        protected(table, formula="cases ~ offset(log(population * rate))")


def test_an_atlas_hands_each_outcome_its_own_substitutes():
    table = expected(strata(3), by="year", pooled=False)
    other = split(expected(strata(7), by="year", pooled=False), "year")[1]
    first, second = split(table, "year")[1]
    whole = protected(table).outcome.size
    np.testing.assert_array_equal(protected(first.rows).outcome.size, whole[first.positions])
    assert second.fingerprint("cases") == other[1].fingerprint("cases")


def test_periods_with_equal_expected_counts_keep_their_own_substitutes():
    def table(count):
        cases = [count, 30, 27, 13, 20, 27]
        rows = {"id": list("abcabc"), "year": [1, 1, 1, 2, 2, 2], "population": [11, 97, 89] * 2}
        data = pd.DataFrame(rows).assign(cases=cases)
        return expected(data, strata=None, by="year", pooled=False)

    assert table(3)["expected"].nunique() == 3
    np.testing.assert_array_equal(*(protected(table(n)).outcome.size for n in (3, 7)))


@pytest.mark.parametrize("trials", [5, 10, 11, 15, 18, 19, 100])
def test_a_range_out_of_trials_is_shared_by_every_count_in_it(trials):
    counts = np.arange(trials + 1)
    table = pd.DataFrame({"cases": counts, "n": trials})
    spec = protected(table, expected=None, family="binomial", trials="n")
    lower, upper = spec.outcome.lower, spec.outcome.upper
    shown = (counts == 0) | ((counts >= 10) & ~np.isin(trials - counts, range(1, 10)))
    np.testing.assert_array_equal(lower == upper, shown)
    for low, high in zip(lower, upper, strict=True):
        np.testing.assert_array_equal(counts[lower == low], np.arange(low, high + 1))
    assert protected_statement(spec, 10) is None


def people(rare_cases):
    """Everyone's age differs. Of 400 people, the first 30 are a group, and 200 are women."""
    row = np.arange(400)
    ill = np.where(row < 30, row < rare_cases, row % 3 == 0)
    table = pd.DataFrame({"ill": ill * 1, "age": np.sqrt(row * 7 % 400), "rare": (row < 30) * 1})
    group = np.where(row < 30, "a", np.where(row < 200, "b", "c"))
    return table.assign(group=group, sex=np.where(row % 2, "f", "m"))


@pytest.mark.parametrize(
    ("terms", "small", "large"),
    [("group", 3, 15), ("rare", 3, 15), ("C(rare)", 27, 0), ("group * sex", 15, 0)],
)
def test_a_level_with_a_small_count_is_not_published(terms, small, large):
    def publishable(count):
        spec = se.model(f"ill ~ age + {terms}", people(count), family="bernoulli").spec
        return publishable_statement(spec, 10)

    with pytest.raises(se.InputError, match=r"1 to 9 for some level of .*Merge"):
        publishable(small)
    assert publishable(large) is None
