"""How far the numbers in a column may be from the ones that were worked out."""

import numpy as np


def rounding_units(values: np.ndarray) -> np.ndarray:
    """Return the step, at most 1, to which each value appears to have been rounded.

    Programs keep so many decimals, so many significant digits, or single precision.
    """
    values = np.nan_to_num(abs(values))
    leading = 10 ** np.floor(np.log10(np.where(values > 0, values, 1)))
    units = np.maximum(_last_place(values), leading * _last_place(values / leading))
    if np.array_equal(single := values.clip(0, 1e38).astype(np.float32), values):
        units = np.maximum(units, np.spacing(single))
    return units.clip(0, 1)


def _last_place(values: np.ndarray) -> float:
    exact = (n for n in range(12) if np.allclose(values.round(n), values, rtol=1e-14, atol=0))
    return 10.0 ** -next(exact, 12)
