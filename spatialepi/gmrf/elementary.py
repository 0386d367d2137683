"""The exponential and the logarithm as plain arithmetic, so that loops over them vectorise.

Numba's own call the C library for one number at a time. These are good to three units in the last
place, and count numbers below 1e-307 as zero.
"""

import math

import numba
import numpy as np

# Reordering would undo the steps that cancel rounding errors.
_inlined = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"})

_FRACTION_BITS, _BIAS = 52, 1023
# log 2 in two parts, the first short enough for exact products with exponents.
_LOG_TWO_HIGH, _LOG_TWO_LOW = 2977044472 / 2**32, -4.2009150726810846e-11
# Adding this rounds to an integer, and leaves it in the lowest bits.
_ROUNDER = 1.5 * 2.0**_FRACTION_BITS
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(14))
_ATANH_SERIES = tuple(1 / (2 * k + 1) for k in range(10))


@_inlined
def exp(x: float) -> float:
    """Return ``2^k e^r``, with r small enough for Taylor's series."""
    rounded = x * (1 / math.log(2)) + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LOG_TWO_HIGH - k * _LOG_TWO_LOW
    # Half the power, since the largest results need 2^1024.
    half = np.int64((np.float64(rounded).view(np.int64) + _BIAS - 1) << _FRACTION_BITS)
    result = 2 * _polynomial(_EXP_SERIES, r) * half.view(np.float64)
    return 0.0 if x < -707 else math.inf if x > 710 else result


@_inlined
def log(x: float) -> float:
    """Return ``k log 2 + 2 atanh(s)``, where ``x = 2^k (1 + s) / (1 - s)`` and s is small."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF) >> _FRACTION_BITS
    near_one = np.int64(bits - (k << _FRACTION_BITS)).view(np.float64)
    s = (near_one - 1) / (near_one + 1)
    result = np.int32(k) * math.log(2) + 2 * s * _polynomial(_ATANH_SERIES, s * s)
    if x < 1e-307:
        return math.nan if x < 0 else -math.inf
    return result if x < math.inf else x


@_inlined
def log1p(x: float) -> float:
    """Return ``log(1 + x)``, with what the sum rounded off put back."""
    total = 1 + x
    return log(total) + (x - (total - 1)) / total


@_inlined
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """Sum the even and the odd powers side by side, which halves the wait."""
    even = odd = 0.0
    for k in range(len(coefficients) - 2, -1, -2):
        even, odd = even * (x * x) + coefficients[k], odd * (x * x) + coefficients[k + 1]
    return even + x * odd
