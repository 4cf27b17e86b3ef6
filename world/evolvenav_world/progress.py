"""Progress, always on standard error: bars in a terminal, and plain lines in a file or a pipe."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

console = Console(stderr=True)
FIRST_LINE_S, LONGEST_SILENCE_S = 5.0, 60.0


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar whose work fails is cleared, so that the error stands alone."""
    label = TextColumn("{task.description}", markup=False)
    with Progress(label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), console=console) as progress:
        ended = Event()
        if not console.is_interactive:
            Thread(target=_print_lines, args=[progress, ended], daemon=True).start()
        try:
            yield progress
        except Exception:
            progress.live.transient = True
            raise
        finally:
            ended.set()


def _print_lines(progress: Progress, ended: Event) -> None:
    """Each pause is twice the last, up to a limit, so that long work does not flood a log."""
    pause_s = FIRST_LINE_S
    while not ended.wait(pause_s):
        for task in progress.tasks:
            if task.visible and not task.finished:
                count = "…" if task.total is None else f": {task.completed:.0f}/{task.total:.0f}"
                console.print(task.description + count, markup=False, highlight=False)
        pause_s = min(2 * pause_s, LONGEST_SILENCE_S)
