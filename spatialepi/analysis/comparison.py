"""`se.compare`: rank several models of the same data."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from spatialepi.analysis.cross_validation import loo
from spatialepi.errors import InputError
from spatialepi.results.alignment import aligned_rows, named_fits
from spatialepi.results.criteria import criteria
from spatialepi.results.posterior import Posterior

# Below this difference in elpd, its standard error is itself unreliable (Sivula et al., 2020).
_SLIGHT = 4.0


def compare(
    fits: Mapping[str, Posterior], *, refits: int | None = None, progress: bool = True
) -> pd.DataFrame:
    """Rank models by how well they predict each row from the others.

    Parameters
    ----------
    fits
        By name. They must have the same outcomes, though the rows may be in any order.
    refits, progress
        As in `se.loo`.

    Returns
    -------
    DataFrame
        By model, best first: `rank` from 0; `elpd, se, p` from `se.loo`; `elpd_diff`, the
        difference from the best, which is at most 0; `dse`, its standard error, from the rows'
        paired differences; `clearly_worse`, whether it is beyond both 4 and twice `dse`; `dic`,
        `waic`; and `warning`, for a fit that did not converge or has unreliable rows.

    Raises
    ------
    InputError
        If the fits are of different data.
    """
    fits = named_fits(fits, "compare")
    positions = aligned_rows(fits)
    _require_same_outcomes(fits, positions)
    scores = {name: loo(fit, refits=refits, progress=progress) for name, fit in fits.items()}
    order = sorted(scores, key=lambda name: -scores[name].elpd)
    pointwise = np.array([scores[name].elpd_i.sel(row=positions[name]) for name in order])
    differences = pointwise - pointwise[0]
    table = pd.DataFrame({"rank": range(len(order))}, pd.Index(order, name="model"))
    for column in ("elpd", "se", "p"):
        table[column] = [scores[name][column] for name in order]
    table["elpd_diff"] = differences.sum(axis=1)
    table["dse"] = differences.std(axis=1) * differences.shape[1] ** 0.5
    table["clearly_worse"] = -table["elpd_diff"] > np.maximum(2 * table["dse"], _SLIGHT)
    table[["dic", "waic"]] = [criteria(fits[name])[["dic", "waic"]] for name in order]
    table["warning"] = [scores[name].warning for name in order]
    return min(fits.values(), key=lambda fit: fit.converged).stamp(table)


def _require_same_outcomes(fits: Mapping[str, Posterior], rows: Mapping[str, np.ndarray]) -> None:
    def ends(name: str) -> np.ndarray:
        outcome = fits[name].spec.outcome
        return np.array([outcome.lower, outcome.upper])[:, rows[name]]

    first, *others = fits
    for name in others:
        if differing := int((ends(name) != ends(first)).any(axis=0).sum()):
            raise InputError(
                f"{first!r} and {name!r} are fits of different data: their outcomes differ in "
                f"{differing:,} of {len(rows[first]):,} rows. Fit every model to the same column "
                "of the same table, with the same counts given as ranges."
            )
        if len({fits[key].spec.family.outcome == "real" for key in (first, name)}) > 1:
            raise InputError(
                f"One of {first!r} and {name!r} gives its outcomes a density and the other a "
                "probability, so their scores cannot be compared. Use count families for counts."
            )
