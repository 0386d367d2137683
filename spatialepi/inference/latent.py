"""A model as one latent Gaussian vector, laid out for the kernels in `system`."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from spatialepi.gmrf import cholesky
from spatialepi.gmrf.precision import Precision, joint_pattern
from spatialepi.gmrf.ranges import ranges
from spatialepi.gmrf.symbolic import Analysis, Layout, positions
from spatialepi.inference.standardising import standardise
from spatialepi.inference.system import Conditional, Design, Point, System
from spatialepi.io.limits import require_memory
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.likelihood import likelihood_rows
from spatialepi.spec.term import Block

# Keeps a constrained block's precision invertible. The sampler cancels it exactly.
_RIDGE = 1e-6
# Below this much arithmetic in a sweep, handing work to a thread costs more than it saves.
_THREADS_PAY = 25_000


class Settings(NamedTuple):
    """What some points theta imply, one row each."""

    values: np.ndarray
    #: The log prior density of theta, with the determinants of the blocks' precisions.
    log_prior: np.ndarray
    #: Of the structures. The last, which is the coefficients' prior, is always 1.
    weights: np.ndarray
    own_scale: np.ndarray
    parameter: np.ndarray
    #: Of the blocks in the factor; then of the rows' own effects, plus 1 for the link's noise.
    log_variances: np.ndarray


def unsupported(spec: ModelSpec) -> str | None:
    """Say why a model is not latent Gaussian, if it is not."""
    for name, prior in spec.coefficients.priors.items():
        if prior.name not in ("Normal", "Flat"):
            return f"the prior on {name!r} is {prior.name}, where it needs Normal or Flat"
    return None


class Latent:
    """The unknowns are each block's u times its scale, then the standardised coefficients."""

    def __init__(self, spec: ModelSpec, factors: int, cores: int) -> None:
        """Lay the model out, if there is memory for this many copies of its factor."""
        self.spec, seen = spec, spec.outcome.observed
        self.rows = likelihood_rows(spec.family, spec.outcome, seen)
        self.blocks = [block for block in spec.blocks if block is not spec.row_block]
        self.starts = np.cumsum([0, *(block.field.size for block in self.blocks)])
        level, _ = spec.outcome.level_and_unit(spec.family)
        self.anchor, self.to_beta, scarce, dense, precision, pull = standardise(spec, level)
        #: The linear predictor is ``base + zeta``, and `crude` is a first guess at zeta.
        self.base = spec.outcome.offset[seen] + self.anchor.sum()
        self.crude = level - self.anchor.sum()
        sparse = self._sparse_design(scarce)
        self.size = sparse.shape[1] + dense.shape[1]

        structures, ridges = self._structures(precision)
        constraints = self._constraints()
        layout = self._layout(structures, constraints, sparse, factors)
        prior = Precision(structures, constraints, layout)
        self.place = prior.place
        #: For each ridge: the unknowns that it touches, and its column among the weights.
        self.ridges = [(self.place[unknowns], part) for unknowns, part in ridges]
        design = _design(layout, sparse, dense, self._own_loadings())
        self.system = System(layout, prior.border, prior.parts, pull, design)
        self.noise_size = len(layout.place) + len(design.own)
        self.cores = cores if layout.column_start[-1] + 10 * len(dense) > _THREADS_PAY else 1

    def settings(self, theta: np.ndarray) -> Settings:
        """Work out all that depends on theta alone, for each of its rows."""
        count, spec = len(theta), self.spec
        values, log_prior = np.empty(theta.shape), np.zeros(count)
        weights = np.ones((count, len(self.system.parts.start) - 2))
        with np.errstate(all="ignore"):
            for k, hyper in enumerate(spec.hyperparameters):
                values[:, k], density = hyper.constrain(theta[:, k])
                log_prior += density
            named = {hyper.name: values[:, k] for k, hyper in enumerate(spec.hyperparameters)}
            part, log_variances = 0, np.empty((count, len(self.blocks) + 1))
            for k, block in enumerate(self.blocks):
                field, variance = block.field, block.scale(named) ** 2
                shape = [named[name] for name in block.shape]
                ridge = [] if field.constraints is None else [_RIDGE]
                for weight in (*field.weights(*shape), *ridge):
                    weights[:, part] = weight / variance
                    part += 1
                log_variances[:, k] = np.log(variance)
                log_prior += (
                    field.log_determinant(np, *shape) - field.rank * log_variances[:, k]
                ) / 2
            own_scale = 0.0 if spec.row_block is None else spec.row_block.scale(named)
            log_variances[:, -1] = np.log1p(own_scale**2)
        zeros = np.zeros(count)
        return Settings(
            values,
            log_prior,
            weights,
            zeros + own_scale,
            zeros + spec.parameter(named),
            log_variances,
        )

    def conditional(self, w: np.ndarray, b: np.ndarray) -> Conditional:
        """Allocate a state with these sites."""
        layout, rows = self.system.layout, len(w)
        factor, mean = np.empty(layout.column_start[-1]), np.empty(len(layout.place))
        return Conditional(w, b, factor, mean, np.ones(rows), np.zeros(rows), np.zeros(rows))

    def point(self) -> Point:
        """Allocate a point."""
        sizes = len(self.system.layout.place), len(self.base), len(self.system.design.own)
        return Point(*map(np.zeros, sizes))

    def workspace(self) -> np.ndarray:
        """Allocate one thread's scratch space."""
        return cholesky.workspace(self.system.layout)

    def _sparse_design(self, coefficients: sp.csr_array) -> sp.csr_array:
        seen = self.spec.outcome.observed

        def part(block: Block) -> sp.csr_array:
            design = self.spec.designs[block.name][seen]
            return design if block.field.basis is None else design @ block.field.basis

        design = sp.hstack([*map(part, self.blocks), coefficients], format="csr")
        design.sum_duplicates()
        design.eliminate_zeros()
        return design

    def _own_loadings(self) -> np.ndarray:
        block, seen = self.spec.row_block, self.spec.outcome.observed
        return np.empty(0) if block is None else self.spec.designs[block.name][seen].sum(axis=1)

    def _structures(self, fixed: np.ndarray) -> tuple[list[sp.coo_array], list[tuple[slice, int]]]:
        def embed(matrix: sp.sparray, start: int) -> sp.coo_array:
            part = sp.coo_array(matrix)
            return sp.coo_array((part.data, (part.row + start, part.col + start)), (self.size,) * 2)

        structures, ridges = [], []
        for block, start in zip(self.blocks, self.starts, strict=False):
            structures += [embed(structure, start) for structure in block.field.structures]
            if block.field.constraints is not None:
                ridges.append((slice(start, start + block.field.size), len(structures)))
                structures.append(embed(sp.eye_array(block.field.size), start))
        return [*structures, embed(fixed, self.starts[-1])], ridges

    def _constraints(self) -> sp.csr_array:
        parts = [
            sp.csr_array((0, field.size)) if field.constraints is None else field.constraints
            for field in (block.field for block in self.blocks)
        ]
        return sp.block_diag([*parts, sp.csr_array((0, len(self.anchor)))], format="csr")

    def _layout(
        self,
        structures: list[sp.coo_array],
        constraints: sp.csr_array,
        sparse: sp.csr_array,
        factors: int,
    ) -> Layout:
        advice = (
            "Use fewer areas, periods or factor levels, a simpler interaction, or fewer chains."
        )
        width = self.size - sparse.shape[1]
        require_memory(64 * self.size * width, "The model's precision matrix", advice)
        touches = sparse.astype(bool)
        crossing = sp.coo_array(np.ones((sparse.shape[1], width), bool))
        corner = sp.coo_array(np.ones((width, width), bool))
        products = sp.block_array([[touches.T @ touches, crossing], [crossing.T, corner]])
        analysis = Analysis(joint_pattern([*structures, products]), constraints, len(self.anchor))
        needed = 9 * (factors + 2) * analysis.entries + 64 * factors * sparse.shape[0]
        require_memory(needed + 4 * analysis.targets, "Factorising the model", advice)
        return analysis.layout()


def _design(layout: Layout, sparse: sp.csr_array, dense: np.ndarray, own: np.ndarray) -> Design:
    columns, start = layout.place[sparse.indices], sparse.indptr.astype(np.int64)
    entry = np.arange(len(columns))
    first, second = ranges(entry, np.repeat(start[1:], np.diff(start)) - entry)
    unknowns = np.arange(layout.size if dense.shape[1] else 0)
    crossings = np.zeros(layout.size, np.int64)
    crossings[unknowns] = positions(layout, unknowns, unknowns.clip(sparse.shape[1]))
    pairs = positions(layout, columns[first], columns[second]).astype(np.uintp)
    loadings = sparse.data.astype(float)
    return Design(start, columns.astype(np.uint32), loadings, dense, pairs, crossings, own)
