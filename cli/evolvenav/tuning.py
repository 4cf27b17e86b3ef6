"""Settings of the whole process, which a command may make and a library may not."""

import ctypes
import gc
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # glibc's


def reuse_freed_memory() -> None:
    """glibc would hand each large tensor back to the kernel, and take a page fault for every 4 kB of the next."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, 2**30)


def collect_rarely() -> None:
    """At Python's own threshold, collections made reading ten times the episodes take twenty times as long."""
    gc.set_threshold(20_000)


def yield_idle_cores() -> None:
    """Before torch loads. Its idle threads would spin for 3 ms after a step, on the core that is to send the answer."""
    os.environ.setdefault("GOMP_SPINCOUNT", "30000")
