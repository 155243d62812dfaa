"""The one way in which kernels are compiled."""

import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile at the first call: serial, free of the GIL, and cached on disk.

    The cache does not notice a change in a callee in another file, so a kernel calls only kernels of its own file.
    It gives Python no array inside a tuple, where numba would turn an interrupt into a SystemError.
    """
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return numba.njit(function, **options)


def lean_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """A kernel that allocates nothing. Its arrays then need no reference counts, which can cost more than its sums."""
    return kernel(function, _nrt=False, **options)


class _CompileNotice(event.Listener):
    """Explains the wait, once for each file of kernels."""

    def __init__(self) -> None:
        self.announced: set[str] = set()

    def on_start(self, started: event.Event) -> None:
        package, _, part = (started.data["dispatcher"].py_func.__module__ or "").rpartition(".")
        if package == __package__ and part not in self.announced:
            self.announced.add(part)
            print(f"mcmikit is compiling its {part} kernels. This takes a few seconds, once.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
