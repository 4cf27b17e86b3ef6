"""Settings of the whole process, which a command may make and a library may not."""

import ctypes
import gc
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # glibc's


def reuse_freed_memory() -> None:
    """glibc would hand each large tensor back to the kernel, and take a page fault for every 4 kB of the next."""
    _set_allocator({M_MMAP_THRESHOLD: 32 << 20, M_TRIM_THRESHOLD: 128 << 20})


def keep_freed_memory() -> None:
    """For training, whose every pass needs its peak again. A server would stay at the peak of its largest upload."""
    _set_allocator({M_MMAP_MAX: 0, M_TRIM_THRESHOLD: -1})


def _set_allocator(settings: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for setting in settings.items():
            ctypes.CDLL(None).mallopt(*setting)


def limit_kernel_caches() -> None:
    """Before torch loads. oneDNN and PyTorch keep a kernel for each shape: 700 MB at their default of 1,024."""
    for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(capacity, "256")


def quieten_transformers() -> None:
    """Before transformers loads. Its warnings are for programmers."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")


def collect_rarely() -> None:
    """Raises the garbage collector's threshold. At the default, ten times the episodes took twenty times as long."""
    gc.set_threshold(20_000)


def yield_idle_cores() -> None:
    """Before torch loads. Its idle threads would spin for 3 ms after a step, on the core that is to send the answer."""
    os.environ.setdefault("GOMP_SPINCOUNT", "30000")
