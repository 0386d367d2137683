"""The errors and warnings that users see."""

import os
import warnings
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

# With its separator, so that a user's script in a folder of a similar name is not skipped.
_PACKAGE = f"{Path(__file__).parent}{os.sep}"


class InputError(ValueError):
    """Something is wrong with the user's files, columns, formula or options."""


class DataWarning(UserWarning):
    """An input was repaired, or has a feature that the analyst should know about."""


class ConvergenceWarning(UserWarning):
    """The sampler stopped before its draws could be trusted."""


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    warnings.warn(message, category, skip_file_prefixes=(_PACKAGE,))


def first_few(items: Collection[Any], limit: int = 5) -> str:
    """List the first items for a message: ``'a', 'b' and 3 more``."""
    shown = ", ".join(
        repr(str(item)) if isinstance(item, str) else str(item) for item in islice(items, limit)
    )
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"
