"""What the commands set for their whole process, each in a process of its own."""

import platform
import subprocess
import sys

import pytest

SCRIPT = """
import resource, sys
from evolvenav import tuning
getattr(tuning, sys.argv[1])()
for _ in range(2):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    blocks = [b"x" * (int(sys.argv[2]) << 20) for _ in range(4)]
    del blocks
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's allocator is tuned")
@pytest.mark.parametrize(
    ("setting", "mib", "reused"),
    [("reuse_freed_memory", 20, True), ("reuse_freed_memory", 50, False), ("keep_freed_memory", 50, True)],
)
def test_freed_memory_is_reused_and_only_training_keeps_large_blocks(setting, mib, reused):
    first, second = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT, setting, str(mib)]).split())
    if not first:
        pytest.skip("this kernel does not count page faults")
    assert (second < first / 10) == reused
