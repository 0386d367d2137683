import numpy as np
import pytest

import spatialepi as se
from tests.panels import panel, series

NAME = "outlying_periods"


def check(data, **options):
    return se.check(fitted(data, **options))


def fitted(data, **options):
    return se.its(data, outcome="cases", time="month", at="2017-01", seed=1, **options)


def with_count(count, data=None):
    data = series() if data is None else data
    return data.assign(cases=data["cases"].mask(data.index == 26, count))


@pytest.mark.parametrize(("count", "side"), [(0, "lower"), (450, "higher")])
def test_a_false_zero_or_a_spike_is_named_and_the_advice_cures_it(count, side):
    data = with_count(count)
    assert f"is far {side} in '2017-03' than" in check(data)[NAME].message
    assert check(data.assign(odd=1 * (data.index == 26)), covariates="odd")[NAME].passed


def test_a_spikes_neighbours_are_not_named_under_a_random_walk():
    fit = se.fit("cases ~ its(month, at='2016-09') + rw1(month)", with_count(900), seed=1)
    assert "is far higher in '2017-03' than" in se.check(fit)[NAME].message


def test_a_series_with_no_cases_has_no_outlying_period():
    assert check(series().assign(cases=0))[NAME].passed


def test_a_period_left_empty_is_not_outlying():
    assert check(with_count(np.nan))[NAME].passed


def test_a_false_zero_in_one_of_two_series_is_named():
    data = panel(np.zeros((2, 1))).assign(spared=np.repeat([True, False], 36))
    assert "lower in '2017-03'" in check(with_count(0, data), control="spared")[NAME].message


def test_noisy_series_are_seldom_objected_to():
    noise = np.random.default_rng(0).normal(0, 0.15, (12, 48))
    objections = [not check(series(e, seed=k))[NAME].passed for k, e in enumerate(noise)]
    # At 1% each, two or more of the twelve would happen one time in 160.
    assert sum(objections) <= 1


def test_a_protected_outlier_is_named_in_the_same_way_whatever_its_count():
    two, eight = (se.check(fitted(with_count(count)).protected())[NAME] for count in (2, 8))
    assert not two.passed
    assert (two.message, two.value, two.p) == (eight.message, eight.value, eight.p)


def test_only_an_interrupted_series_is_checked():
    assert NAME not in se.check(se.fit("cases ~ ar1(month)", series(), seed=1))
