"""A table of strata in which two areas have small totals, and its expected counts."""

import numpy as np
import pandas as pd

import spatialepi as se


def strata(count):
    """Area a00 has `count` cases in all, and a01 has 4."""
    rng = np.random.default_rng(0)
    levels = {"id": [f"a{k:02}" for k in range(20)], "year": [2020, 2021], "age": ["young", "old"]}
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    table["population"] = np.where(table.index < 8, 1, 8) * rng.integers(100, 400, len(table))
    table["cases"] = rng.poisson(table["population"] * np.where(table["age"] == "old", 0.01, 0.003))
    table.loc[:7, "cases"] = count, 0, 0, 0, 0, 1, 0, 3
    return table


def expected(table, **options):
    columns = {"id": "id", "cases": "cases", "population": "population", "strata": "age"}
    return se.expected_counts(table, **columns | options)


def by_hand(table, by=()):
    """Population times the overall rate, or each period's."""
    totals = table.groupby(["id", *by], as_index=False)[["cases", "population"]].sum()
    sums = totals.groupby([*by] or np.zeros(len(totals)))[["cases", "population"]].transform("sum")
    return totals.assign(expected=totals["population"] * sums["cases"] / sums["population"])
