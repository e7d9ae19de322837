"""Keeping freed memory at hand while tensors of the same sizes come and go."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # from malloc.h
_REUSING = {_MMAP_MAX: 0, _TRIM_THRESHOLD: -1}
_USUAL = {_MMAP_MAX: 2**16, _TRIM_THRESHOLD: 2**26, _MMAP_THRESHOLD: 2**25}  # where glibc's own come to rest


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc returns each large block to the system, which then clears it again, a page fault at a time."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    library = ctypes.CDLL(None)
    for option in _REUSING.items():
        library.mallopt(*option)
    try:
        yield
    finally:
        for option in _USUAL.items():
            library.mallopt(*option)
        library.malloc_trim(0)
