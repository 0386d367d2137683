"""How often `se.check` names an outlying period, in series with one and without.

Run ``python -m validation.outlying_periods`` for the table in docs/methods/comparison.md.
"""

import warnings

import numpy as np
import pandas as pd

import spatialepi as se
from validation.markdown import markdown

MONTHS = pd.period_range("2017-01", periods=60, freq="M")
#: Cases a month, and the factor on one month's mean.
CASES = [(2, 1), (10, 1), (100, 1), (1000, 1), (100, 0), (10, 0), (100, 2), (100, 1.5)]
REPLICATES = 100


def is_named(mean: float, factor: float, seed: int) -> bool:
    """Simulate a season, a drop and AR(1) noise of 5%. With no outlier, any period counts."""
    rng, steps = np.random.default_rng([seed, mean]), np.arange(len(MONTHS))
    noise = rng.multivariate_normal(0 * steps, 0.05**2 * 0.5 ** abs(steps[:, None] - steps))
    expected = mean * np.exp(0.2 * np.cos(np.pi * steps / 6) - 0.15 * (steps >= 36) + noise)
    odd = rng.integers(len(steps))
    expected[odd] *= factor
    data = pd.DataFrame({"month": MONTHS, "cases": rng.poisson(expected)})
    fit = se.its(data, outcome="cases", time="month", at=MONTHS[36], seed=seed, progress=False)
    finding = se.check(fit)["outlying_periods"]
    return not finding.passed and (factor == 1 or str(MONTHS[odd]) in finding.message)


def main() -> None:
    warnings.simplefilter("ignore")
    rows = [
        {
            "Cases a month": f"{mean:,}",
            "One month is": {1: "As usual", 0: "Entered as 0"}.get(factor, f"{factor} times that"),
            f"Named, of {REPLICATES}": sum(is_named(mean, factor, k) for k in range(REPLICATES)),
        }
        for mean, factor in CASES
    ]
    print(markdown(rows))


if __name__ == "__main__":
    main()
