"""Summing the rows' own effects out of a move in theta, exactly.

Where rows say little, most of the residual r comes from their own effects, and it changes with
theta by enough to hold theta back. So each row's noise z is split into its place within a cell of
a fixed lattice, which the move holds, and the number of that cell, which is summed over and then
drawn afresh. The sum is a trapezium rule for the row's integral, so it hardly depends on the place.
"""

import math

import numpy as np

from spatialepi.gmrf.native import kernel
from spatialepi.inference.system import Conditional, Point
from spatialepi.spec.likelihood import Rows, value_and_slope

# Groups of this many cells tile the line, with one group around zero. A sum stays in its group.
_CELLS, _WIDTH = 5, 1.6


@kernel
def sum_and_redraw(
    rows: Rows, base: np.ndarray, parameter: float, state: Conditional, point: Point,
    z: np.ndarray, uniform: np.ndarray,
) -> tuple[float, float]:  # fmt: skip
    """Draw each row's cell, changing its z and the point.

    Returns the log of the sum of ``exp(r - z^2 / 2)`` over the cells, and r where it lands.
    """
    logs, masses = np.empty(_CELLS), np.empty(_CELLS)
    summed = landed = 0.0
    for i in range(len(base)):
        cell = math.floor(z[i] / _WIDTH + _CELLS / 2) % _CELLS
        w, b, stride, top = state.w[i], state.b[i], _WIDTH * state.spread[i], -math.inf
        for k in range(_CELLS):
            zeta = point.zeta[i] + (k - cell) * stride
            value, _ = value_and_slope(
                rows.row, rows.step, rows.lower[i], rows.upper[i], rows.size[i], base[i] + zeta,
                parameter,
            )  # fmt: skip
            logs[k] = value - zeta * (b - w * zeta / 2) - (z[i] + (k - cell) * _WIDTH) ** 2 / 2
            top = max(top, logs[k])
        total, chosen = 0.0, 0
        for k in range(_CELLS):
            total += math.exp(logs[k] - top)
            masses[k] = total
        for k in range(_CELLS - 1):
            chosen += masses[k] <= uniform[i] * total
        z[i] += (chosen - cell) * _WIDTH
        point.zeta[i] += (chosen - cell) * stride
        point.own[i] += (chosen - cell) * stride
        summed += top + math.log(total)
        landed += logs[chosen] + z[i] ** 2 / 2
    return summed, landed
