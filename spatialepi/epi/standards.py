"""Standard populations, and their weights on the age bands of a table."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from spatialepi.epi.ages import Band, parse_bands
from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.cells import distinct_text
from spatialepi.io.columns import numeric_column

type Standard = str | Mapping[str, float] | pd.Series | pd.DataFrame

# Ages 0, 1-4, then five years at a time; the last band is open.
# fmt: off
_POPULATIONS = {
    # Census P25-1130, in the 20 groups of the US National Cancer Institute's SEER programme.
    "us2000": (
        3794901, 15191619, 19919840, 20056779, 19819518, 18257225, 17722067, 19511370, 22179956,
        22479229, 19805793, 17224359, 13307234, 10654272, 9409940, 8725574, 7414559, 4900234,
        2678567, 1580606,
    ),
    # Eurostat, Revision of the European Standard Population (2013).
    "esp2013": (
        1000, 4000, 5500, 5500, 5500, 6000, 6000, 6500, 7000, 7000, 7000, 7000, 6500, 6000, 5500,
        5000, 4000, 2500, 1500, 800, 200,
    ),
    # WHO 2000-2025 (Ahmad and others, 2001), as SEER scales it to a million and splits off infants.
    "who": (
        17917, 70652, 86870, 85970, 84670, 82171, 79272, 76073, 71475, 65877, 60379, 53681, 45484,
        37187, 29590, 22092, 15195, 9097, 4398, 1500, 400, 50,
    ),
    # Segi's world population (1960).
    "segi": (
        2400, 9600, 10000, 9000, 9000, 8000, 8000, 6000, 6000, 6000, 6000, 5000, 4000, 4000, 3000,
        2000, 1000, 500, 500,
    ),
}
# fmt: on
_OTHER_NAMES = {
    **dict.fromkeys(["european2013", "europe2013", "euro2013", "eu2013"], "esp2013"),
    **dict.fromkeys(["who2000", "who2001", "who20002025"], "who"),
    "segi1960": "segi",
}


@dataclass(frozen=True)
class AgeWeights:
    """Each row's band in `codes`, and each band's share of the standard in `weights`."""

    codes: np.ndarray
    weights: pd.Series


def standard_population(standard: Standard = "us2000") -> pd.Series:
    """Return a standard population by age band.

    Parameters
    ----------
    standard
        ``"us2000"``, ``"esp2013"`` (European), ``"who"`` or ``"segi"``; or your own, as a
        mapping or Series from age label to size, or a table of those two columns.
    """
    if not isinstance(standard, str):
        return _own_population(standard)
    name = re.sub(r"[\W_]", "", standard.lower())
    sizes = _POPULATIONS.get(_OTHER_NAMES.get(name, name))
    if sizes is None:
        raise InputError(
            f"There is no standard population {standard!r}. Choose from "
            f"{first_few(_POPULATIONS)}, or give a mapping from age band to size."
        )
    edges = [0, 1, *range(5, 5 * (len(sizes) - 1), 5), math.inf]
    labels = pd.Index([str(Band(*ends)) for ends in pairwise(edges)], name="age")
    return pd.Series(sizes, labels, float, name="population")


def _own_population(standard: Standard) -> pd.Series:
    if isinstance(standard, Mapping | pd.Series):
        standard = pd.Series(standard).to_frame("population")
    if isinstance(standard, pd.DataFrame) and standard.shape[1] == 2:
        standard = standard.set_index(standard.columns[0])
    if not isinstance(standard, pd.DataFrame) or standard.shape[1] != 1:
        raise InputError(
            "standard= takes a name such as 'us2000', a mapping from age band to size, or a "
            "table of two columns: the age band, then its size."
        )
    sizes = numeric_column(standard, standard.columns[0])
    labels = pd.Index(standard.index.astype(str).str.strip(), name="age")
    if labels.has_duplicates or not (sizes >= 0).all() or not sizes.sum():
        raise InputError(
            "The standard population must list each age band once, with a size that is neither "
            "empty nor negative."
        )
    return pd.Series(sizes, labels, name="population")


def age_weights(ages: pd.Series, standard: Standard) -> AgeWeights:
    """Find the finest bands that a column of age labels and a standard have in common.

    Each of the column's bands must be a union of the standard's, or lie within one of them.
    """
    population = standard_population(standard)
    codes, labels = distinct_text(ages)
    if set(labels) == set(population.index):
        bands, sizes = population.index.get_indexer(labels), population
    else:
        bands, sizes = _regroup(list(labels), population, f"Column {ages.name!r}")
    return AgeWeights(bands[codes], sizes / sizes.sum())


def _regroup(labels: list[str], population: pd.Series, source: str) -> tuple[np.ndarray, pd.Series]:
    theirs = parse_bands(list(population.index), "The standard population")
    ours = [_opened(band, max(theirs)) for band in parse_bands(labels, source)]
    edges = _shared_edges(ours, theirs, source)
    sizes = {
        str(Band(start, stop)): population[[start <= band.start < stop for band in theirs]].sum()
        for start, stop in pairwise(edges)
    }
    if (edges[0], edges[-1]) != (min(theirs).start, max(theirs).stop):
        warn(
            f"{source} covers ages {Band(edges[0], edges[-1])} only, so the rates are for those "
            "ages and cannot be compared with rates for all ages."
        )
    return np.searchsorted(edges, [band.start for band in ours], "right") - 1, pd.Series(sizes)


def _opened(band: Band, oldest: Band) -> Band:
    """Let a band such as 85-120, which reaches into the standard's open band, stand for 85+."""
    reaches = oldest.stop == math.inf and band.stop >= 100 and band.stop > oldest.start
    return Band(band.start, math.inf) if reaches else band


def _shared_edges(ours: list[Band], theirs: list[Band], source: str) -> list[float]:
    standard_edges = {edge for band in theirs for edge in band}
    edges = sorted(standard_edges.intersection(edge for band in ours for edge in band))

    def nests(band: Band) -> bool:
        if not edges or band.start < edges[0] or band.stop > edges[-1]:
            return False
        inside = any(other.start <= band.start and band.stop <= other.stop for other in theirs)
        return inside or standard_edges.issuperset(band)

    if astray := [str(band) for band in sorted(set(ours)) if not nests(band)]:
        raise InputError(
            f"{source} has the age bands {first_few(astray)}, which do not nest with the "
            f"standard's ({first_few([str(band) for band in sorted(theirs)])}). Regroup the "
            "ages, or pass a standard= of your own on these bands."
        )
    return edges
