"""Summing the rows' own effects out of a move in theta, exactly.

Where rows say little, most of the residual r comes from their own effects, and it changes with
theta by enough to hold theta back. So each row's noise z is split into its place within a cell of
a fixed lattice, which the move holds, and the number of that cell, which is summed over and then
drawn afresh. The sum is a trapezium rule for the row's integral, so it hardly depends on the place.
"""

import math

import numpy as np

from spatialepi.gmrf.elementary import exp, log
from spatialepi.gmrf.native import at, kernel
from spatialepi.inference.system import Conditional, Point
from spatialepi.spec.likelihood import BLOCK, Rows, evaluate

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
    logs, masses = np.empty((_CELLS, BLOCK)), np.empty((_CELLS, BLOCK))
    cells, eta, slopes, top = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    summed = landed = 0.0
    for first in range(0, len(base), BLOCK):
        count = min(BLOCK, len(base) - first)
        for j in range(count):
            place = np.floor(z[at(first + j)] / _WIDTH + _CELLS / 2)
            cells[at(j)], top[at(j)] = place - _CELLS * np.floor((place + 0.5) / _CELLS), -math.inf
        for k in range(_CELLS):
            for j in range(count):
                i, move = at(first + j), (k - cells[at(j)]) * _WIDTH
                eta[at(j)] = base[i] + point.zeta[i] + move * state.spread[i]
            evaluate(rows, first, eta[:count], parameter, logs[k], slopes)
            for j in range(count):
                i, move = at(first + j), (k - cells[at(j)]) * _WIDTH
                zeta = eta[at(j)] - base[i]
                logs[k, at(j)] -= (
                    zeta * (state.b[i] - state.w[i] * zeta / 2) + (z[i] + move) ** 2 / 2
                )
                top[at(j)] = max(top[at(j)], logs[k, at(j)])
        for k in range(_CELLS):
            for j in range(count):
                masses[k, at(j)] = exp(logs[k, at(j)] - top[at(j)])
        for j in range(count):
            i, total = at(first + j), 0.0
            for k in range(_CELLS):
                total += masses[k, at(j)]
            left, chosen, height = uniform[i] * total, 0.0, logs[0, at(j)]
            for k in range(1, _CELLS):
                left -= masses[k - 1, at(j)]
                there = logs[k, at(j)]
                chosen, height = (float(k), there) if left >= 0 else (chosen, height)
            cells[at(j)] = (chosen - cells[at(j)]) * _WIDTH
            summed += top[at(j)] + log(total)
            landed += height
        for j in range(count):
            i, move = at(first + j), cells[at(j)]
            z[i] += move
            point.zeta[i] += move * state.spread[i]
            point.own[i] += move * state.spread[i]
            landed += z[i] ** 2 / 2
    return summed, landed
