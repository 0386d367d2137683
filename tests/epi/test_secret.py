import sys

import numpy as np
import pytest

from spatialepi.epi import secret
from spatialepi.errors import DataWarning

VALUES = np.linspace(1, 9, 400)


@pytest.fixture
def run_from(monkeypatch):
    """Draw as a new process would, with this home folder and no key in its environment."""
    monkeypatch.delenv("SPATIALEPI_KEY")

    def run(home):
        monkeypatch.setattr(secret.Path, "home", lambda: home)
        secret._stored_key.cache_clear()
        return secret.secret_normals(VALUES)

    yield run
    secret._stored_key.cache_clear()


def test_the_numbers_follow_their_values_and_no_others():
    drawn = secret.secret_normals(VALUES)
    np.testing.assert_array_equal(secret.secret_normals(np.roll(VALUES, 7)), np.roll(drawn, 7))
    assert abs(np.corrcoef(drawn, secret.secret_normals(VALUES + 0.1))[0, 1]) < 0.2


def test_each_user_keeps_a_private_key(run_from, tmp_path, tmp_path_factory):
    drawn = run_from(tmp_path)
    np.testing.assert_array_equal(run_from(tmp_path), drawn)
    assert not np.allclose(run_from(tmp_path_factory.mktemp("other")), drawn)
    if sys.platform != "win32":
        assert (tmp_path / ".spatialepi" / "key").stat().st_mode & 0o077 == 0


def test_without_a_home_the_numbers_are_still_secret(run_from, tmp_path):
    with pytest.warns(DataWarning, match="SPATIALEPI_KEY"):
        first, second = (run_from(tmp_path / "absent") for _ in range(2))
    assert not np.allclose(first, second)
