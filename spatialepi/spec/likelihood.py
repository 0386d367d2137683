"""The compiled likelihood of a row, exact or known only as a range, for any family.

Kernels reach a family's functions by address, so they are compiled once for all families.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, register_jitable

from spatialepi.gmrf.native import CACHED, address, at, kernel
from spatialepi.spec.family import Family
from spatialepi.spec.outcome import Outcome

_REAL, _REALS = types.float64, types.CPointer(types.float64)
_SCALAR = _REAL(_REAL, _REAL, _REAL)
_MANY = types.void(types.int64, _REALS, _REALS, _REALS, _REAL, _REALS, _REALS)

#: How many rows a kernel should evaluate together, for its arrays to stay in the fastest cache.
BLOCK = 128


class Rows(NamedTuple):
    """Some rows' outcomes, with the addresses of their family's functions."""

    lower: np.ndarray
    upper: np.ndarray
    size: np.ndarray
    many: int
    constant: int
    step: int


@cache
def _compiled(function: Any, signature: Any) -> Any:
    return numba.cfunc(signature, cache=CACHED, error_model="numpy")(function)


@cache
def _over_many(row: Any) -> Any:
    """Put a family's `row` inside a loop, where the compiler can vectorise it."""
    register_jitable(forceinline=True, error_model="numpy")(row)

    def many(
        count: int, y: Any, size: Any, eta: Any, parameter: float, values: Any, slopes: Any
    ) -> None:
        for i in range(count):
            values[i], slopes[i] = row(y[i], size[i], eta[i], parameter)

    # Numba tells cached functions apart by name.
    many.__qualname__ = f"{row.__module__}.many"
    return many


def likelihood_rows(family: Family, outcome: Outcome, rows: Any) -> Rows:
    """Prepare the rows that an index, mask or slice picks. They must all be observed."""
    summed = family.step is not None and outcome.censored[rows].any()
    return Rows(
        np.array(outcome.lower[rows], float),
        np.array(outcome.upper[rows], float),
        np.array(outcome.size[rows], float),
        _compiled(_over_many(family.row), _MANY).address,
        _compiled(family.constant, _SCALAR).address,
        _compiled(family.step, _SCALAR).address if summed else 0,
    )


def _call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    returns = signature.return_type != types.void
    result = ir.DoubleType() if returns else ir.VoidType()
    function = ir.FunctionType(result, [argument.type for argument in arguments[1:]])
    value = builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])
    return value if returns else context.get_dummy_value()


@intrinsic
def _many(
    _context: Any, function: Any, count: Any, y: Any, size: Any, eta: Any, parameter: Any,
    values: Any, slopes: Any,
) -> Any:  # fmt: skip
    word = types.uintp
    return types.void(types.int64, types.int64, word, word, word, _REAL, word, word), _call


@intrinsic
def _scalar(_context: Any, function: Any, y: Any, size: Any, parameter: Any) -> Any:
    return _REAL(types.int64, _REAL, _REAL, _REAL), _call


@kernel
def evaluate(
    rows: Rows, first: int, eta: np.ndarray, parameter: float, values: np.ndarray,
    slopes: np.ndarray,
) -> None:  # fmt: skip
    """Set the log-likelihoods, without constants, and their slopes for the rows from `first` on."""
    _many(
        rows.many, len(eta), address(rows.lower, first), address(rows.size, first),
        address(eta, 0), parameter, address(values, 0), address(slopes, 0),
    )  # fmt: skip
    if rows.step:
        _ranges(rows, first, eta, parameter, values, slopes)


@kernel
def _ranges(
    rows: Rows, first: int, eta: np.ndarray, parameter: float, values: np.ndarray,
    slopes: np.ndarray,
) -> None:  # fmt: skip
    """Widen each range's lowest count to its sum, relative to that count's constant."""
    lower, upper, found = rows.lower[first:], rows.upper[first:], 0
    picked = np.empty(len(eta), np.uintp)
    for i in range(len(eta)):
        picked[found] = i
        found += lower[at(i)] < upper[at(i)]
    # Each range's first two positive counts give the ratio of its terms, apart from the steps.
    work = np.empty((5, 2 * found))
    counts, sizes, etas, heights, rises = work[0], work[1], work[2], work[3], work[4]
    for j in range(2 * found):
        row = picked[j // 2]
        counts[j], sizes[j] = max(lower[row], 1.0) + j % 2, rows.size[at(first) + row]
        etas[j] = eta[row]
    _many(
        rows.many, 2 * found, address(counts, 0), address(sizes, 0), address(etas, 0), parameter,
        address(heights, 0), address(rises, 0),
    )  # fmt: skip
    for j in range(0, 2 * found, 2):
        row, growth = picked[j // 2], math.exp(heights[j + 1] - heights[j])
        total, mean = _sum(rows.step, counts[j], upper[row], sizes[j], growth, parameter)
        value, slope = heights[j] + total, rises[j] + (rises[j + 1] - rises[j]) * mean
        if lower[row] == 0:
            value += math.log(_scalar(rows.step, 0.0, sizes[j], parameter))
            value, slope = _either(value, slope, values[row], slopes[row])
        values[row], slopes[row] = value, slope


@kernel
def _either(value: float, slope: float, other: float, other_slope: float) -> tuple[float, float]:
    """Add two probabilities given by their logs, and return the log with its slope."""
    odds = math.exp(-abs(value - other))
    share = (1.0 if value > other else odds) / (1 + odds)
    return max(value, other) + math.log1p(odds), other_slope + share * (slope - other_slope)


@kernel
def _sum(
    step: int, low: float, high: float, size: float, growth: float, parameter: float
) -> tuple[float, float]:
    """Return the log of a range's mass over that of its lowest count, and its mean above that."""
    scale, term, total, moment, count = 0.0, 1.0, 1.0, 0.0, low
    while count < high and term > 1e-17 * total:
        term *= growth * _scalar(step, count, size, parameter)
        count += 1
        total += term
        moment += term * (count - low)
        if total > 1e200:
            scale += math.log(total)
            term, moment, total = term / total, moment / total, 1.0
    return scale + math.log(total), moment / total


@kernel
def total_constant(rows: Rows, parameter: float) -> float:
    """Return the sum of what `evaluate` leaves out."""
    total = 0.0
    for i in range(len(rows.lower)):
        total += _scalar(rows.constant, rows.lower[i], rows.size[i], parameter)
    return total


@kernel
def pointwise(rows: Rows, eta: np.ndarray, parameter: np.ndarray) -> np.ndarray:
    """Return the whole log-likelihood at eta (rows x draws), given each draw's parameter."""
    result, work = np.empty(eta.shape), np.empty((4, BLOCK))
    column, values, slopes, constants = work[0], work[1], work[2], work[3]
    for first in range(0, len(eta), BLOCK):
        count = min(BLOCK, len(eta) - first)
        for s in range(eta.shape[1]):
            if s == 0 or parameter[s] != parameter[s - 1]:
                for i in range(count):
                    low, size = rows.lower[first + i], rows.size[first + i]
                    constants[i] = _scalar(rows.constant, low, size, parameter[s])
            for i in range(count):
                column[i] = eta[at(first + i), s]
            evaluate(rows, first, column[:count], parameter[s], values, slopes)
            for i in range(count):
                result[at(first + i), s] = values[i] + constants[i]
    return result
