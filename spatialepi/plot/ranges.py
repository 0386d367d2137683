"""Which of a series' totals, known only as ranges, a chart should draw."""

import numpy as np

# The usual range's upper end may be this many times its lower end.
_WIDEST = 2


def are_narrow(lower: np.ndarray, upper: np.ndarray) -> bool:
    """Tell whether these totals are worth drawing. Wider ones would only squash the curve."""
    return bool(len(lower) and np.mean(upper <= _WIDEST * lower) >= 0.5)
