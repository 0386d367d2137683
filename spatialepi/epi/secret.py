"""Random numbers that the analyst can repeat and a reader cannot.

A seed will not do: reports state it, and a reader could run the protection on each possible total.
"""

import hmac
import os
import secrets
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from spatialepi.errors import warn

_VARIABLE = "SPATIALEPI_KEY"


def secret_normals(values: np.ndarray) -> np.ndarray:
    """Return a standard normal number for each value.

    The same values get the same numbers in any order, so that several reports cannot be averaged.
    Other values get unrelated ones, so that a table which is public tells nothing about the rest.
    """
    key, order = os.environ.get(_VARIABLE) or _stored_key(), np.argsort(values, kind="stable")
    seed = hmac.digest(key.encode(), values[order].astype("<f8").tobytes(), "sha256")
    return np.random.default_rng(list(seed)).standard_normal(len(values))[np.argsort(order)]


@cache
def _stored_key() -> str:
    key = secrets.token_hex()
    try:
        path = Path.home() / ".spatialepi" / "key"
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):  # an atlas's workers all ask at once
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(key)
            return path.read_text().strip()
    except (OSError, RuntimeError):
        warn(f"No key can be kept in ~/.spatialepi. To repeat protected results, set {_VARIABLE}.")
        return key
