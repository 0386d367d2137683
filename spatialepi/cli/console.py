"""What a command prints, and the status with which it ends."""

import io
import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import typer

from spatialepi.cli import options
from spatialepi.cli.interruption import interruptible
from spatialepi.errors import ConvergenceWarning, DataWarning, InputError

BAD_INPUT, UNCONVERGED, INTERRUPTED = 2, 3, 130

_GROUPS = (options.Columns, options.Reading, options.Sampling, options.Adjustment, options.Wording)
_FLAGS = {field.name: field.name.replace("_", "-") for g in _GROUPS for field in fields(g)} | {
    **{
        name: name
        for name in ("family", "period", "season", "reference", "strata", "by", "fits", "client")
    },
    "graph": "neighbours",
    "protect": "protect",
}
# Text in quotes is the user's own, and a call is part of a formula: both are left as they are.
_KEYWORD = re.compile(
    rf"(?<!\w)'[^']*'|\w+\([^()]*\)|\b({'|'.join(_FLAGS)})=(\(\w+, \w+\)|None|(?=[\w'\"]))?"
)
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", *, aside: bool = False) -> None:
    """Print a result, or an aside on stderr. Users' text cannot steer the terminal."""
    typer.echo(_CONTROL.sub(" ", text), err=aside)


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's warnings into notes, and its refusals and Ctrl-C into exit statuses."""

    @wraps(command)
    def run(**values: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # an old code page lacks some names' letters
        try:
            with interruptible(), warnings.catch_warnings():
                _show_as_notes()
                command(**values)
        except InputError as error:
            say(with_flags(str(error)), aside=True)
            raise typer.Exit(BAD_INPUT) from None
        except KeyboardInterrupt:
            say("Interrupted.", aside=True)
            raise typer.Exit(INTERRUPTED) from None

    return run


def with_flags(message: str) -> str:
    """Spell the Python keywords in a message as options: ``crs=`` becomes ``--crs``."""

    def flag(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        if found[0] == "protect=None":
            return "--public-data"
        value = "" if found[2] is None else " " + found[2].strip("()").replace(", ", "-").lower()
        return f"--{_FLAGS[found[1]]}{value}"

    return _KEYWORD.sub(flag, message)


def _show_as_notes() -> None:
    shown = set()

    def note(message: Warning | str, *where: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            say(f"Note: {with_flags(str(message))}", aside=True)

    warnings.showwarning = note  # type: ignore[assignment]
    warnings.simplefilter("always", DataWarning)
    warnings.simplefilter("ignore", ConvergenceWarning)  # the command ends by saying so
