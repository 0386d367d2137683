import io

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import spatialepi as se
from spatialepi.analysis.protection import protected_statement, uses_substitutes
from spatialepi.atlas.outcomes import split
from spatialepi.epi import substitutes
from spatialepi.errors import DataWarning
from spatialepi.spec.build import describe
from tests.small_counts import by_hand, expected, strata

pytestmark = pytest.mark.filterwarnings("error::spatialepi.errors.DataWarning")


def protected(table, below=10, formula="cases ~ 1", **options):
    roles = {"time": "year"} if "year" in table else {}
    roles |= {} if "offset" in formula else {"expected": "expected"}
    return describe(protected_statement(se.model(formula, table, **roles | options).spec, below))


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))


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
    "options", [{"below": 8}, {"below": 20}, {"formula": "cases ~ offset(log(expected))"}]
)
def test_other_thresholds_and_offsets_tell_nothing(make, options):
    three, seven = (protected(make(strata(count)), **options) for count in (3, 7))
    np.testing.assert_array_equal(three.outcome.size, seven.outcome.size)


@pytest.mark.parametrize(("lost", "count", "below"), [(True, 3, 10), (False, 12, 20)])
def test_in_another_process_or_above_ten_the_total_is_the_likeliest(lost, count, below):
    table = expected(strata(count))
    if lost:
        table = through_csv(table)
        substitutes._REMEMBERED.clear()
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
        own.assign(expected=total / 20),
        own.assign(expected=np.sqrt(np.arange(20) + 2)),
    ]
    rate = total / strata(3)["population"].sum()
    tables.append(expected(strata(3), reference={"young": rate, "old": rate}))
    for given in tables:
        spec = protected(given)
        np.testing.assert_array_equal(spec.outcome.size, given["expected"])
        assert not uses_substitutes(spec)


def test_rounded_expected_counts_that_add_up_are_warned_of():
    with pytest.warns(DataWarning, match="give them unrounded"):
        protected(expected(strata(3)).round(3))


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
