"""Ctrl-C, also while Numba compiles."""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise a Ctrl-C that Python dropped because it arrived in one of LLVM's callbacks."""
    usual, again = sys.unraisablehook, threading.Timer(0.5, _thread.interrupt_main)

    def notice(dropped: Any) -> None:
        if not issubclass(dropped.exc_type, KeyboardInterrupt):
            usual(dropped)
        elif again.ident is None:
            again.start()

    sys.unraisablehook = notice
    try:
        yield
    except Exception:
        if again.ident is not None:  # the broken callback caused this error
            raise KeyboardInterrupt from None
        raise
    finally:
        again.cancel()
        sys.unraisablehook = usual
