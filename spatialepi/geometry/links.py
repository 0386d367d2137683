"""Checked neighbour matrices, and their ids."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.ids import clean_ids, match_ids
from spatialepi.io.limits import require_areas


def checked_ids(source: Any) -> tuple[pd.Index, Any]:
    """Return distinct text ids from a list of them or from areas, and the areas' shapes if any."""
    if isinstance(source, str | bytes) or not isinstance(source, Iterable):
        raise InputError(f"ids must be a list of ids or the areas themselves, not {source!r}.")
    shapes = _shapes_of(source)
    listed = source if shapes is None else shapes.index
    if shapes is not None and shapes.index.dtype == "str":  # reading the areas has cleaned theirs
        ids = shapes.index.view()  # a view remembers that they are unique
    else:
        labelled = isinstance(listed, pd.Index | pd.Series)
        ids = clean_ids(pd.Index(listed if labelled else list(listed)))
    require_areas(len(ids), "The graph")
    if ids.empty or ids.hasnans:
        raise InputError("A graph needs at least one area, and an id for each. Some are empty.")
    if not ids.is_unique:
        repeated = first_few(ids[ids.duplicated()].unique())
        raise InputError(f"The graph has duplicate ids: {repeated}. Give each area once.")
    return ids, shapes


def _shapes_of(source: Any) -> Any:
    if isinstance(source, pd.DataFrame):
        from spatialepi.io.areas import read_areas

        return read_areas(source).geometry
    return source if isinstance(source, pd.Series) and source.dtype.name == "geometry" else None


def reordered(matrix: sp.csr_array, labels: pd.Index, ids: pd.Index, what: str) -> sp.csr_array:
    """Return a matrix over `labels` in the order of `ids`."""
    order = _matching_order(labels, ids, what)
    return matrix[order][:, order]


def _matching_order(labels: pd.Index, ids: pd.Index, what: str) -> np.ndarray:
    """Return the position among `labels` of each id; both must name the same areas."""
    positions = match_ids(labels, ids, column=f"area in {what}")
    if (miscounted := np.bincount(positions, minlength=len(ids)) != 1).any():
        raise InputError(
            f"{what} omits or repeats the areas {first_few(ids[miscounted])}. Check "
            "that it was made from the same boundaries."
        )
    return np.argsort(positions)


def sparse_copy(matrix: Any) -> sp.csr_array:
    """Return a square matrix as floats in canonical sparse form."""
    try:
        matrix = sp.csr_array(matrix, dtype=float, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"Neighbours must be a square matrix of numbers: {error}.") from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A neighbour matrix must be square, not of shape {matrix.shape}.")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def has_labels(matrix: Any) -> bool:
    """Tell a table with ids as its column names from a bare matrix."""
    return isinstance(matrix, pd.DataFrame) and not isinstance(matrix.columns, pd.RangeIndex)


def labelled_matrix(table: pd.DataFrame) -> tuple[sp.csr_array, pd.Index]:
    """Return a square table's values, with its rows in the order of its columns, and their ids."""
    ids = checked_ids(table.columns)[0]
    if isinstance(table.index, pd.RangeIndex):  # only the columns have names
        return sparse_copy(table.to_numpy()), ids
    order = _matching_order(checked_ids(table.index)[0], ids, "the matrix's index")
    return sparse_copy(table.to_numpy())[order], ids


def checked_matrix(matrix: Any, ids: pd.Index, symmetrise: bool) -> sp.csr_array:
    """Return symmetric non-negative weights with an empty diagonal."""
    matrix = sparse_copy(matrix)
    if matrix.shape[0] != len(ids):
        raise InputError(
            f"The neighbours are for {matrix.shape[0]:,} areas, but there are {len(ids):,} ids. "
            "Give one id for each area, in the same order."
        )
    entries = matrix.tocoo()
    require_weights(entries.data, entries.coords, ids)
    matrix = _without_loops(matrix, ids)
    if not symmetrise:
        _require_symmetry(matrix, ids)
    return matrix.maximum(matrix.T)


def name_pairs(ends: Iterable[np.ndarray], ids: pd.Index, joint: str = "-") -> str:
    """List the first pairs of positions by id, for a message."""
    first, second = ends
    return first_few(ids[first] + f" {joint} " + ids[second])


def require_weights(weights: np.ndarray, ends: Iterable[np.ndarray], ids: pd.Index) -> None:
    """Refuse weights that are negative or not finite; `ends` are the positions that each links."""
    wrong = ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        raise InputError(
            "Weights of links must be zero or more, but are negative, infinite or missing for "
            f"{name_pairs([end[wrong] for end in ends], ids)}. Correct them."
        )


def _without_loops(matrix: sp.csr_array, ids: pd.Index) -> sp.csr_array:
    diagonal = matrix.diagonal()
    if not diagonal.any():
        return matrix
    warn(f"Links from an area to itself were dropped: {first_few(ids[diagonal > 0])}.")
    return matrix - sp.diags_array(diagonal)


def _require_symmetry(matrix: sp.csr_array, ids: pd.Index) -> None:
    linked = matrix.astype(bool)
    if (one_way := linked > linked.T).nnz:
        raise InputError(
            "The neighbours are asymmetric. These links are not returned: "
            f"{name_pairs(one_way.nonzero(), ids, '->')}. Correct them, or give symmetrise=True "
            "to link both ways."
        )
    if (unequal := matrix * (1 - 1e-9) > matrix.T).nnz:
        raise InputError(
            f"The weights are asymmetric: {name_pairs(unequal.nonzero(), ids, '->')} weigh more "
            "than the way back. If they are row-standardised, give the original weights instead."
        )
