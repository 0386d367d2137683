"""Sparse linear algebra as differentiable PyTensor operations.

`pytensor.sparse` is not used, because rewrites fail noisily on its constants.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
import scipy.sparse as sp
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import register_funcify_and_cache_key
from pytensor.tensor import TensorVariable

from spatialepi.gmrf import products, whitening
from spatialepi.gmrf.field import Field
from spatialepi.priors.linking import compiled, digest, linked

type Kernel = Callable[..., np.ndarray]


def product(matrix: sp.sparray, vector: TensorVariable) -> TensorVariable:
    """Multiply a vector by a fixed sparse matrix."""
    rows = sp.csr_array(matrix, dtype=float)
    tall = rows.shape[0] > rows.shape[1]
    if tall or not (rows.nnz and (np.diff(rows.indptr) == 1).all()):
        # Each stored row has its cost, so a tall matrix is stored by columns.
        steps = products.times, products.transpose_times
        stored = products.by_rows(rows.T if tall else rows)
        return Linear(*(steps[::-1] if tall else steps), stored, rows.shape)(vector)
    diagonal = np.array_equal(rows.indices, np.arange(rows.shape[1]))
    picked = vector if diagonal else vector[rows.indices]
    return picked if (rows.data == 1).all() else rows.data * picked


def quadratic(matrix: sp.sparray, vector: TensorVariable) -> TensorVariable:
    """Return x'S x for a fixed symmetric S. The value and its gradient share one product."""
    return _Quadratic(products.inner, (0,), 1)(vector, product(matrix, vector))[0]


def colour(field: Field, shape: Sequence[Any], noise: TensorVariable) -> TensorVariable:
    """Turn standard normal noise into the field's u.

    The shape may hold tensors. If it is constant, PyTensor factorises once, while it compiles.
    """
    family, weights, values = _factorise(field, shape)
    return _Colour(whitening.colour, family, field.size)(values, noise, weights)


def solve(field: Field, shape: Sequence[Any], vector: TensorVariable) -> TensorVariable:
    """Multiply by the constrained covariance. Gradients cannot pass through it."""
    family, _, values = _factorise(field, shape)
    return Step(whitening.solve, family, field.size)(values, vector)


def _factorise(
    field: Field, shape: Sequence[Any]
) -> tuple[whitening.Family, TensorVariable, TensorVariable]:
    family = whitening.family(field.precision)
    weights = pt.stack([pt.as_tensor(w).astype("float64") for w in field.ridged_weights(*shape)])
    values = Step(whitening.factorise, family, family.layout.column_start[-1])(weights)
    return family, weights, values


class Step(Op):
    """A compiled function of some fixed arrays and of vectors, whose result has this length."""

    # Steps that agree in these are equal, so PyTensor runs only one of them on the same inputs.
    __props__ = ("key", "length")

    def __init__(self, step: Kernel, fixed: tuple[Any, ...], length: int) -> None:
        self.step, self.fixed, self.length = step, fixed, int(length)
        self.key = digest(step.__name__, fixed)
        #: How many inputs the step takes. Any others are there to receive gradients.
        self.reads = len(inspect.signature(step).parameters) - 1

    def __str__(self) -> str:
        return f"sparse_{self.step.__name__}"

    def make_node(self, *vectors: Any) -> Apply:
        inputs = [pt.as_tensor(vector, ndim=1).astype("float64") for vector in vectors]
        return Apply(self, inputs, [pt.tensor(dtype="float64", shape=(self.length,))])

    def perform(self, node: Apply, inputs: list[np.ndarray], outputs: list[list[Any]]) -> None:
        vectors = map(np.ascontiguousarray, inputs[: self.reads])
        outputs[0][0] = compiled(self.step, self.fixed, self.reads).entry_point(
            self.fixed, *vectors
        )

    def infer_shape(self, *_: Any) -> list[tuple[int]]:
        return [(self.length,)]


class Linear(Step):
    """A step that multiplies its last input by a matrix of this shape. The others are constants."""

    def __init__(
        self, step: Kernel, transposed: Kernel, fixed: tuple[Any, ...], shape: tuple[int, int]
    ) -> None:
        super().__init__(step, fixed, shape[0])
        self.transposed, self.width = transposed, shape[1]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [*([False] for _ in node.inputs[:-1]), [True]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        back = Linear(self.transposed, self.step, self.fixed, (self.width, self.length))
        return [*(disconnected_type() for _ in inputs[:-1]), back(*inputs[:-1], *cotangents)]


class _Colour(Step):
    """(values, z, weights) -> u. The gradient skips the factor's values, to reach the weights."""

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False], [True], [True]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        (values, _, weights), square = inputs, (self.length, self.length)
        back = Linear(whitening.colour_transposed, self.step, self.fixed, square)
        in_noise = back(values, *cotangents)
        reverse = Step(whitening.weight_gradient, self.fixed, weights.type.shape[0])
        return [disconnected_type(), in_noise, reverse(values, *outputs, in_noise)]


class _Quadratic(Step):
    """(x, S x) -> x'S x, as a vector of one."""

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True], [False]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        return [2 * cotangents[0][0] * inputs[1], disconnected_type()]


@register_funcify_and_cache_key(Step)
def _compile_step(op: Step, **_: Any) -> tuple[Any, str | None]:
    return linked(op.step, op.fixed, op.reads, op.key)
