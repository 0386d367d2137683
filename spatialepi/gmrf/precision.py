"""Constrained Gaussians whose precision is a weighted sum of fixed sparse matrices."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from spatialepi.gmrf import cholesky
from spatialepi.gmrf.symbolic import Analysis, Layout, positions


class Precision:
    """The family H = sum_k w_k S_k with constraints C x = 0, ordered and laid out once.

    H must be positive definite even before the constraints apply.
    """

    def __init__(
        self,
        structures: Sequence[sp.sparray],
        constraints: sp.sparray | None = None,
        layout: Layout | None = None,
    ) -> None:
        """`layout` is for a caller that adds entries of its own, and so needs a wider pattern."""
        size = structures[0].shape[0]
        bounds = sp.coo_array((0, size) if constraints is None else constraints)
        self.layout = layout or Analysis(joint_pattern(structures), bounds).layout()
        self.border = cholesky.border(self.layout)
        self.place = self.layout.place[:size]
        parts = [sp.tril(structure, format="coo") for structure in structures]
        rows = np.concatenate([*(part.row for part in parts), bounds.row + size])
        columns = np.concatenate([*(part.col for part in parts), bounds.col])
        parts.append(bounds)
        place = self.layout.place
        self.parts = cholesky.Parts(
            np.cumsum([0, *(part.nnz for part in parts)]),
            np.concatenate([part.data for part in parts], dtype=float),
            positions(self.layout, place[rows], place[columns]).astype(np.uintp),
        )

    def factor(self, weights: Sequence[float] = (1.0,)) -> "Factor":
        """Factorise the member of the family with these weights."""
        values = np.empty(self.layout.column_start[-1])
        cholesky.assemble(self.parts, np.array(weights, float), values)
        return Factor(self, values)


class Factor:
    """One factorised precision. Vectors are in the caller's order, along the last axis."""

    def __init__(self, precision: Precision, values: np.ndarray) -> None:
        self._layout, self._place = precision.layout, precision.place
        self._work = cholesky.workspace(self._layout)
        self._factor = (self._layout, precision.border, values)
        self._values = values
        #: log|H| + log|C H^-1 C'|: the determinant on the constrained space, times |C C'|.
        self.log_determinant = 2 * cholesky.factorise(self._layout, values, self._work)

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        """Multiply by the constrained covariance, which is H^-1 where there are no constraints."""
        return self._apply(vectors, cholesky.whiten, cholesky.colour)

    def colour(self, noise: np.ndarray) -> np.ndarray:
        """Turn standard normal noise into draws that meet the constraints."""
        return self._apply(noise, cholesky.project, cholesky.colour)

    def variances(self) -> np.ndarray:
        """Return the diagonal of the constrained covariance."""
        covariance = self._values.copy()
        cholesky.invert(self._layout, covariance, self._work)
        return covariance[positions(self._layout, self._place, self._place)]

    def _apply(self, vectors: np.ndarray, *steps: cholesky.Step) -> np.ndarray:
        padded = np.zeros((*vectors.shape[:-1], len(self._layout.place)))
        padded[..., self._place] = vectors
        for vector in padded.reshape(-1, padded.shape[-1]):
            for step in steps:
                step(*self._factor, vector, self._work)
        return padded[..., self._place]


def joint_pattern(matrices: Sequence[sp.sparray]) -> sp.csr_array:
    """Return a matrix with an entry wherever any of these stores one."""
    parts = [sp.coo_array(matrix) for matrix in matrices]
    rows = np.concatenate([part.row for part in parts])
    columns = np.concatenate([part.col for part in parts])
    return sp.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=parts[0].shape)
