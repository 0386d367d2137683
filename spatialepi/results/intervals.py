"""From rows of draws to the columns that every table shares."""

import math
from typing import Literal

import numpy as np

from spatialepi.epi.options import checked_probability
from spatialepi.errors import InputError
from spatialepi.inference.draws import Draws
from spatialepi.results.mixing import bulk_mixing

type Kind = Literal["eti", "hdi"]

COLUMNS = ("mean", "sd", "median", "lower", "upper", "ess", "r_hat")
#: Where `mean, lower, upper` stand among them.
BAND = [COLUMNS.index(name) for name in ("mean", "lower", "upper")]


def describe(
    values: np.ndarray, draws: Draws, prob: float = 0.95, kind: Kind = "eti"
) -> np.ndarray:
    """Return the `COLUMNS` for each row of values, which were computed from `draws`."""
    count = values.shape[1]
    if draws.independent:
        ordered = np.sort(values)
        mixing = np.full(len(values), float(count)), np.ones(len(values))
    else:
        order = np.argsort(values)  # most of the work, so ranks and quantiles share it
        mixing = bulk_mixing(values, draws.chains, order)
        order += count * np.arange(len(values))[:, None]
        ordered = values.take(order)
    mean = values.mean(axis=1)
    middle, ends = _quantile(ordered, 0.5), interval(ordered, prob, kind)
    ordered -= mean[:, None]
    sd = np.sqrt(np.vecdot(ordered, ordered) / max(count - 1, 1))
    return np.column_stack([mean, sd, middle, *ends, *mixing])


def interval(ordered: np.ndarray, prob: float, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
    """Return the equal-tailed or the shortest interval of each row of sorted draws."""
    prob = checked_probability(prob)
    if kind == "eti":
        return _quantile(ordered, (1 - prob) / 2), _quantile(ordered, (1 + prob) / 2)
    if kind != "hdi":
        raise InputError(f'kind= is "eti" (equal-tailed) or "hdi" (highest density), not {kind!r}.')
    count, rows = ordered.shape[1], np.arange(len(ordered))
    span = math.floor(prob * count)
    first = (ordered[:, span:] - ordered[:, : count - span]).argmin(axis=1)
    return ordered[rows, first], ordered[rows, first + span]


def _quantile(ordered: np.ndarray, level: float) -> np.ndarray:
    below, fraction = divmod(level * (ordered.shape[1] - 1), 1)
    low, high = ordered[:, int(below)], ordered[:, min(int(below) + 1, ordered.shape[1] - 1)]
    return low + fraction * (high - low)
