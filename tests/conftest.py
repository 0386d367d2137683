import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of public reference data sets, which the project may not redistribute."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SPATIALEPI_REFERENCE_DATA", default))
    if not folder.is_dir():
        pytest.skip("no reference data: set SPATIALEPI_REFERENCE_DATA to their folder")
    return folder
