"""Time whole processes, as a user at a prompt waits for them: ./dev bench waits."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import REFERENCE
from benchmarks.timing import header, row, seconds


def process(*arguments, folder, **environment):
    """Return the seconds that Python takes with these arguments."""
    options = {"cwd": folder, "env": os.environ | environment, "capture_output": True}
    return seconds(subprocess.run, [sys.executable, *arguments], check=True, **options)[0]


def main():
    england = REFERENCE / "england_covid_msoa"
    report = ["-m", "spatialepi", "report", england / "areas.gpkg", england / "data.csv"]
    report += ["--id", "id", "--cases", "total.cases", "--population", "population", "--seed", "1"]
    for covariate in ("IMD", "perc.wb", "perc.ba", "age1", "pm25"):
        report += ["--covariate", covariate]
    commands = {
        "`import spatialepi`": ["-c", "import spatialepi"],
        "`spatialepi --help`": ["-m", "spatialepi", "--help"],
        "`spatialepi demo`": ["-m", "spatialepi", "demo"],
        "England, from files to report": report,
    }
    header("Process", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        cache = {"folder": folder, "NUMBA_CACHE_DIR": str(Path(folder, "cache"))}
        first = process("-m", "spatialepi", "demo", **cache)
        for name, arguments in commands.items():
            row(name, f"{min(process(*arguments, **cache) for _ in range(3)):.2f}")
        row("`spatialepi demo`, the first time, compiling", f"{first:.1f}")
        size = Path(folder, "report.html").stat().st_size
        # It exits with an error unless the fit converges.
        nuts = process(*report, "--engine", "nuts", "--public-data", **cache)
        row("England with `--engine nuts`, compiling the model", f"{nuts:.1f}")
        print(f"\nEngland's report is {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
