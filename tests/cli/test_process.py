"""The command line as a process of its own."""

import ctypes
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import typer

from spatialepi.cli import app
from spatialepi.cli.console import with_flags
from spatialepi.cli.interruption import interruptible


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "spatialepi", "report", "--help"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "jinja2"}
    assert "--population" in ended.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_ends_a_fit_and_leaves_the_old_report(folder):
    (folder / "report.html").write_text("old")
    line = "report areas.gpkg cases.csv --id id --cases cases --population population --ess 500000"
    with subprocess.Popen(
        [sys.executable, "-m", "spatialepi", *line.split()],
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would hand down an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            # A first run says that it is compiling before it says this.
            assert any(said.startswith("Fitting") for said in process.stderr)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(2)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 130
        finally:
            process.kill()
        assert process.stderr.read().splitlines()[-1] == "Interrupted."
    assert (folder / "report.html").read_text() == "old"
    assert len(list(folder.iterdir())) == 3


@pytest.mark.parametrize("breaks", [True, False])
def test_ctrl_c_in_a_callback_from_compiled_code_is_not_lost(breaks):
    @ctypes.CFUNCTYPE(None)
    def callback():
        raise KeyboardInterrupt

    def work():
        callback()
        if breaks:
            raise RuntimeError("no compiled object yet")
        for _ in range(6000):
            time.sleep(0.01)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), interruptible():
            work()
    finally:
        signal.signal(signal.SIGINT, usual)


@pytest.mark.parametrize(
    ("message", "spelt"),
    [
        ("Or give protect=None.", "Or give --public-data."),
        ("Pass suppressed=(1, 9).", "Pass --suppressed 1-9."),
        ('Give it, for example crs="EPSG:27700".', 'Give it, for example --crs "EPSG:27700".'),
        ("Raise max_draws=, or give season=None.", "Raise --max-draws, or give --season none."),
        (
            "Column 'id=3' isn't in season(t, period=12).",
            "Column 'id=3' isn't in season(t, period=12).",
        ),
    ],
)
def test_keywords_in_messages_become_options(message, spelt):
    assert with_flags(message) == spelt


def test_the_reference_names_every_option():
    page = (Path(__file__).parents[2] / "docs/reference/command-line.md").read_text("utf-8")
    for option in typer.main.get_command(app).commands["report"].params:
        if option.param_type_name == "option":
            assert f"`{option.opts[0]}" in page
