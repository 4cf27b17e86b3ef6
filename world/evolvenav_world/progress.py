"""Progress bars, always on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

console = Console(stderr=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar whose work fails is cleared, so that the error stands alone."""
    label = TextColumn("{task.description}", markup=False)
    with Progress(label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), console=console) as progress:
        try:
            yield progress
        except Exception:
            progress.live.transient = True
            raise
