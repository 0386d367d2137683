"""Calls to this package's kernels from the code that PyTensor compiles.

Numba would copy a kernel into each caller and optimise it again, at every level of every model.
A call by name goes to the one copy that is already compiled.
"""

from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Any

import numba
import numpy as np
from llvmlite.binding import add_symbol
from numba.core import cgutils
from numba.extending import intrinsic
from pytensor.link.numba.dispatch.basic import NUMBA_CONSTANT_SIZE_LIMIT, numba_njit

_VECTOR = numba.float64[::1]


def compiled(kernel: Any, fixed: tuple[Any, ...], vectors: int) -> Any:
    """Return the kernel's one compiled form, for these fixed arrays and contiguous vectors."""
    signature = (numba.typeof(fixed), *[_VECTOR] * vectors)
    kernel.compile(signature)
    return kernel.overloads[signature]


def linked(kernel: Any, fixed: tuple[Any, ...], vectors: int, key: str) -> tuple[Any, str | None]:
    """Return a jitted function of the vectors, and a key under which PyTensor may cache it.

    The key given is the `digest` of the fixed arrays.
    """
    target = compiled(kernel, fixed, vectors)
    symbol = f"spatialepi_{kernel.__name__}_{sha256(str(target.signature).encode()).hexdigest()}"
    add_symbol(symbol, target.library.get_pointer_to_function(target.fndesc.llvm_func_name))
    by_name = _caller(symbol, target.signature.args)

    def call(*inputs: np.ndarray) -> np.ndarray:
        return by_name(fixed, inputs)

    # This is part of the user's model, so the notice about a first run is not due.
    call.__module__ = numba_njit.__module__
    if max(part.nbytes for part in _leaves(fixed)) > NUMBA_CONSTANT_SIZE_LIMIT:
        return numba_njit(call), None
    return numba_njit(call), digest(symbol, (key,))


def digest(name: str, fixed: tuple[Any, ...]) -> str:
    """Hash a name with the contents of some fixed arrays."""
    contents = [part.tobytes() for part in _leaves(fixed)]
    lengths = [len(part) for part in contents]
    return sha256(b"".join([f"{name}{lengths}".encode(), *contents])).hexdigest()


def _caller(symbol: str, argument_types: tuple[Any, ...]) -> Callable[..., Any]:
    """Call a kernel on as many inputs as it takes. Read-only arrays pass, as it writes to none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count, convention = len(argument_types) - 1, context.call_conv
        given = zip(
            signature.args[1].types[:count],
            cgutils.unpack_tuple(builder, arguments[1]),
            strict=False,
        )
        vectors = [
            context.compile_internal(builder, _contiguous, kind.copy(layout="C")(kind), [value])
            for kind, value in given
        ]
        prototype = convention.get_function_type(_VECTOR, argument_types)
        function = cgutils.get_or_insert_function(builder.module, prototype, symbol)
        status, result = convention.call_function(
            builder, function, _VECTOR, argument_types, [arguments[0], *vectors]
        )
        for vector in vectors:
            context.nrt.decref(builder, _VECTOR, vector)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return intrinsic(lambda _context, fixed, inputs: (_VECTOR(fixed, inputs), generate))


def _contiguous(vector: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(vector)


def _leaves(fixed: Any) -> Iterator[np.ndarray]:
    for part in fixed:
        yield from _leaves(part) if isinstance(part, tuple) else [np.asarray(part)]
