"""The decorators that compile kernels."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from skinmask.jit.cache import enable_cache

F = TypeVar("F", bound=Callable[..., Any])

_NUMBA_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile `function` on its first call, cache it on disk, and run it without the GIL."""
    dispatcher = numba.njit(**_NUMBA_OPTIONS)(function)
    enable_cache(dispatcher)
    return cast(F, dispatcher)


def inline(function: F) -> F:
    """Compile `function` into each kernel that calls it. Python cannot call it."""
    decorator = numba.njit(forceinline=True, no_cpython_wrapper=True, **_NUMBA_OPTIONS)
    return cast(F, decorator(function))


@cache
def register_compile_callback(callback: Callable[[], None]) -> None:
    """Call `callback` once, when the first kernel that is not in the cache starts to compile."""
    call_once = cache(callback)

    class CompileListener(event.Listener):
        def on_start(self, _: object) -> None:
            call_once()

        def on_end(self, _: object) -> None:
            """Required by the base class."""

    event.register("numba:compile", CompileListener())
