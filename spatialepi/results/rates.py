"""Tables of parameters and of fitted rates."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.epi.groups import Columns, Groups, beside, group_rows
from spatialepi.epi.options import checked_positive
from spatialepi.io.totals import refuse_stratum_totals
from spatialepi.results.intervals import COLUMNS, Kind, describe
from spatialepi.results.posterior import Posterior

#: A rate is flagged as reliable while its posterior sd is at most this share of its mean.
RELIABLE_SPREAD = 0.3


def summary(fit: Posterior, prob: float = 0.95, kind: Kind = "eti") -> pd.DataFrame:
    """Summarise the coefficients and hyperparameters.

    Parameters
    ----------
    prob
        The probability between `lower` and `upper`.
    kind
        ``"eti"`` for equal tails, or ``"hdi"`` for the shortest interval.

    Returns
    -------
    DataFrame
        By parameter: `mean, sd, median, lower, upper, ess, r_hat`.
    """
    return fit.stamp(fit.summarise(fit.parameters, prob, kind))


def rates(
    fit: Posterior, per: float = 1, *, by: Columns = None, prob: float = 0.95, kind: Kind = "eti"
) -> pd.DataFrame:
    """Summarise the fitted count over the exposure, for each row or each group of rows.

    Parameters
    ----------
    per
        The unit of exposure, such as 100_000.
    by
        Columns that define groups. Each draw's fitted counts are added up within a group and
        divided by its exposure. An empty list makes one group of all rows.
    prob, kind
        As in `summary`.

    Returns
    -------
    DataFrame
        The id and time columns with the data's index, or else the `by` columns; then `mean, sd,
        median, lower, upper, ess, reliable`. A rate is reliable if the fit converged and its sd is
        at most 30% of its mean.
    """
    per = checked_positive(per, "per")
    keys, weights = rows_or_groups(fit, by)
    if weights is None and (prob, kind) == (0.95, "eti"):
        return rate_frame(fit, keys, fit.rate_table.to_numpy(), per)
    values = fit.predictor.map_rates(lambda some: describe(some, fit.draws, prob, kind), weights)
    return rate_frame(fit, keys, values, per)


def rows_or_groups(fit: Posterior, by: Columns) -> tuple[pd.DataFrame, sp.csr_array | None]:
    """Return the labels of the rows or of their groups, and the weights that pool the groups."""
    spec = fit.spec
    if by is None:
        return spec.row_keys, None
    groups = poolable_groups(fit, by)
    return groups.keys, pooling_weights(groups, spec.outcome.size)


def poolable_groups(fit: Posterior, by: Columns) -> Groups:
    """Group the rows, unless that would add a total to its own parts."""
    spec, groups = fit.spec, group_rows(fit.spec.data, by)
    for column in spec.context.used:
        if column not in groups.keys and not pd.api.types.is_numeric_dtype(spec.data[column]):
            refuse_stratum_totals(spec.data[column])
    return groups


def pooling_weights(groups: Groups, size: np.ndarray) -> sp.csr_array:
    """Weigh each group's rows by their size, or equally where none of them has any."""
    size = np.where(groups.sum(size)[groups.codes] > 0, size, 1.0)
    shares = size / groups.sum(size)[groups.codes]
    return sp.csr_array((shares, (groups.codes, np.arange(len(size)))), (len(groups), len(size)))


def rate_frame(fit: Posterior, keys: pd.DataFrame, values: np.ndarray, per: float) -> pd.DataFrame:
    """Label the output of `describe` as a table of rates."""
    scale = np.array([per] * 5 + [1.0])
    table = pd.DataFrame(values[:, :6] * scale, columns=COLUMNS[:6])
    # A measurement's mean may lie at zero, so its sd is set against the outcome's.
    size = fit.spec.context.unit if fit.spec.measure == "mean" else values[:, 0]
    table["reliable"] = (values[:, 1] <= RELIABLE_SPREAD * size) & fit.converged
    return fit.stamp(beside(keys, table))
