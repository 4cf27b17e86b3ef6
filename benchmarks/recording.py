"""Records the README's picture of the page:  python benchmarks/recording.py ["INSTRUCTION" [BUILDING]]

It needs the test tools and an idle machine: the frames come as fast as Chromium can draw them.
"""

import base64
import io
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from harness import BROWSER, serving

FILE = Path(__file__).parent.parent / "docs" / "page.webp"
MAX_BYTES = 2 << 20
WIDTH, FRAME_S, LAST_FRAME_MS = 1024, 0.08, 2500
Frame = tuple[float, bytes]  # its time in seconds, and a JPEG


def record(page: Page, instruction: str) -> list[Frame]:
    frames: list[Frame] = []
    session = page.context.new_cdp_session(page)

    def keep(frame: dict[str, Any]) -> None:
        frames.append((frame["metadata"]["timestamp"], base64.b64decode(frame["data"])))
        session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    session.on("Page.screencastFrame", keep)
    page.wait_for_selector("#map .main-svg")
    page.wait_for_timeout(1500)
    session.send("Page.startScreencast", {"format": "jpeg", "quality": 95})
    page.get_by_label("Instruction").press_sequentially(f"{instruction}\n", delay=25)
    page.wait_for_selector(".ending", timeout=120_000)
    page.wait_for_timeout(700)
    session.send("Page.stopScreencast")
    print(page.locator("#transcript ol").inner_text())
    return frames


def encode(frames: list[Frame]) -> bytes:
    """At the best quality that fits."""
    kept = list({int(time_s / FRAME_S): (time_s, jpeg) for time_s, jpeg in frames}.values())
    durations_ms = [*(round(1000 * (b[0] - a[0])) for a, b in pairwise(kept)), LAST_FRAME_MS]
    images = [
        Image.open(io.BytesIO(jpeg)).resize((WIDTH, WIDTH * 9 // 16), Image.Resampling.LANCZOS) for _, jpeg in kept
    ]
    for quality in range(80, 10, -10):
        images[0].save(file := io.BytesIO(), "WEBP", append_images=images[1:], duration=durations_ms, quality=quality)
        if file.tell() <= MAX_BYTES:
            print(f"{len(images)} frames in {sum(durations_ms) / 1000:.1f} s, quality {quality}, {file.tell():,} bytes")
            return file.getvalue()
    sys.exit("the run is too long to fit: choose a shorter one")


def main(instruction: str = "Which bedroom has the blue bedspread?", building: str = "alder") -> None:
    with TemporaryDirectory() as scratch, serving(Path(scratch), None) as client, sync_playwright() as playwright:
        browser = playwright.chromium.launch(**BROWSER)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(str(client.base_url.copy_merge_params({"building": building})))
        frames = record(page, instruction)
    FILE.write_bytes(encode(sorted(frames)))  # Chromium may send them out of order


if __name__ == "__main__":
    main(*sys.argv[1:])
