"""Run one benchmark, which prints a Markdown table: python -m benchmarks NAME [ARGUMENTS]."""

import runpy
import sys

NAMES = (
    "targets",
    "waits",
    "growth",
    "families",
    "wide",
    "contiguity",
    "readers",
    "pymc_priors",
    "atlas",
)

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in NAMES:
        sys.exit(f"{__doc__}\nThe names are {', '.join(NAMES)}.")
    runpy.run_module(f"benchmarks.{sys.argv.pop(1)}", run_name="__main__", alter_sys=True)
