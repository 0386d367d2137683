"""The largest inputs that are accepted, and the memory that is left for them."""

import sys
from pathlib import Path

import psutil

from spatialepi.errors import InputError

MAX_AREAS = 1_000_000
MAX_ROWS = 50_000_000
MAX_COLUMNS = 16_384

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def require_areas(count: int, what: str) -> None:
    """Refuse more than `MAX_AREAS` areas."""
    if count > MAX_AREAS:
        raise InputError(
            f"{what} has more areas than the limit of {MAX_AREAS:,}. Use larger areas, or split "
            "it by region."
        )


def require_rows(n_rows: int, what: str) -> None:
    """Refuse a table with more than `MAX_ROWS` rows."""
    if n_rows > MAX_ROWS:
        raise InputError(
            f"{what} has more rows than the limit of {MAX_ROWS:,}. Use fewer or coarser "
            "periods or strata, or split it by region."
        )


def require_size(n_rows: int, n_columns: int, what: str) -> None:
    """Refuse a table with too many rows or columns."""
    require_rows(n_rows, what)
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"{what} has more columns than the limit of {MAX_COLUMNS:,}. Give it one row for "
            "each area, period and stratum."
        )


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Refuse work that cannot fit: "`what` needs about ... of memory ... `advice`"."""
    free = available_memory()
    if n_bytes > free:
        raise InputError(
            f"{what} needs about {_size(n_bytes)} of memory, but only {_size(free)} is free. "
            f"{advice}"
        )


def require_reading_memory(n_bytes: float) -> None:
    """Refuse to read a table that cannot fit."""
    require_memory(n_bytes, "Reading it", "Keep only the columns and rows that you need.")


def available_memory() -> int:
    """Return the bytes left under the machine's memory, a container's cap and ``ulimit``."""
    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available, *(cap - used.rss for cap in _container_caps())]
    if sys.platform == "linux":
        import resource

        for limit, spent in (resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data):
            cap = resource.getrlimit(limit)[0]
            if cap != resource.RLIM_INFINITY:
                room.append(cap - spent)
    return max(min(room), 0)


def _container_caps() -> list[int]:
    """Return the caps on this process's control groups and their parents, in both layouts."""
    lines = _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []
    groups = {Path(line.split(":", 2)[2].lstrip("/")) for line in lines}
    folders = {folder for group in groups for folder in (group, *group.parents)}
    files = [_CGROUPS / folder / "memory.max" for folder in folders]
    files += [_CGROUPS / "memory" / folder / "memory.limit_in_bytes" for folder in folders]
    caps = [file.read_text().strip() for file in files if file.exists()]
    return [int(cap) for cap in caps if cap.isdigit()]


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.0f} MB"
