"""Writing that is safe to interrupt."""

import os
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """The file appears complete, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
