import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
ANNOUNCEMENT = "EvolveNav is at "


@contextmanager
def serving(*command, cwd=CHECKOUT):
    """Runs a command that serves, and yields the address that it prints."""
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            line = next((line for line in process.stdout if line.startswith(ANNOUNCEMENT)), None)
            assert line, f"{command} ended without printing an address"
            yield line.removeprefix(ANNOUNCEMENT).strip()
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
