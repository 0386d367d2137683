"""The curve, the peak and the height of a density, from its draws."""

import numpy as np

_BINS = 512
# With fewer draws than this beyond a point, a kernel estimate there is mostly noise.
_TAIL_DRAWS = 20


def curve(
    draws: np.ndarray, bounds: tuple[float, float], window: tuple[float, float] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return points and a kernel estimate there, reflected at a bound or the window's edge.

    Elsewhere it tails off: reflecting it at the outermost draws would raise its ends.
    """
    from scipy.ndimage import gaussian_filter1d

    first, last = window or bounds
    inside = draws[(draws >= first) & (draws <= last)]
    if len(inside) < 10 or not np.ptp(inside):
        return np.full(_BINS, np.clip(draws[0], first, last)), np.zeros(_BINS)
    width = inside.std() * len(inside) ** -0.2
    low = max(inside.min() - 4 * width, first, bounds[0])
    high = min(inside.max() + 4 * width, last, bounds[1])
    counts, edges = np.histogram(inside, _BINS, (low, high))
    step = edges[1] - edges[0]
    smooth = gaussian_filter1d(counts.astype(float), width / step)
    return edges[:-1] + step / 2, smooth / (len(draws) * step)


def peak(draws: np.ndarray) -> float:
    """Find the mode of a kernel estimate, reflected at the ends so that it may lie on a bound."""
    from scipy.ndimage import gaussian_filter1d

    spread = _spread(draws)
    if not spread > 0:
        return float(np.median(draws))
    reach = np.median(draws) + 10 * spread * np.array([-1, 1])
    counts, edges = np.histogram(draws, _BINS, tuple(reach.clip(draws.min(), draws.max())))
    # A slope needs a wider kernel than a height does: n ** (-1 / 7), not n ** (-1 / 5).
    width = 0.8 * spread * len(draws) ** (-1 / 7) / (edges[1] - edges[0])
    best = gaussian_filter1d(counts.astype(float), width, mode="reflect").argmax()
    return float(edges[best : best + 2].mean())


def log_height(draws: np.ndarray, point: float) -> float:
    """Estimate the log density at a point: by kernels, or far out in a tail by a normal curve."""
    centre, sd = draws.mean(), draws.std()
    width, centres = sd, np.array([centre])
    if min((draws < point).sum(), (draws > point).sum()) >= _TAIL_DRAWS:
        width = 1.5 * _spread(draws) * len(draws) ** (-1 / 5)
        # Drawing the kernels in keeps the variance, so a normal density is not flattened.
        centres = centre + (draws - centre) * np.sqrt(1 - (width / sd) ** 2)
    logs = -0.5 * ((point - centres) / width) ** 2
    return float(np.logaddexp.reduce(logs) - np.log(len(logs) * width * np.sqrt(2 * np.pi)))


def _spread(draws: np.ndarray) -> float:
    """Return the sd, or what the quartiles suggest where a long tail inflates it."""
    return float(min(draws.std(), np.ptp(np.quantile(draws, [0.25, 0.75])) / 1.349))
