"""The run in words: its instruction, each step's reasoning, and how it ended. All text is escaped here."""

import re
from html import escape

from evolvenav_frontend.api import Json
from evolvenav_frontend.visit import Run, Visit

WELCOME = (
    "Type an instruction, and the agent sets out from where you stand and the way you face. "
    "Drag the view to look around, and click a circle to go there."
)
CAVEAT = "The reasoning describes each decision. It does not cause it."
LANDMARKS = re.compile(r"\[([^\]]*)(?:\]|$)")
DIRECTION = re.compile(r"(?:in front of|to the left of|to the right of|behind|above|below) me")


def write_transcript(visit: Visit) -> str:
    parts = _run(visit.run) if visit.run else [] if visit.problem else [f'<p class="quiet">{WELCOME}</p>']
    if visit.problem:
        parts.append(f'<p class="problem" role="alert">{escape(visit.problem[0].upper() + visit.problem[1:])}.</p>')
    return f'<div class="scroller"><div>{"".join(parts)}</div></div><p class="caveat">{CAVEAT}</p>'


def _run(run: Run) -> list[str]:
    parts = [f"<blockquote>{escape(run.instruction)}</blockquote>", "<ol>", *map(_step, run.steps), "</ol>"]
    return [*parts, f'<p class="ending" role="status">{_ending(run)}</p>'] if run.over else parts


def _step(step: Json) -> str:
    text = escape(step["reasoning"]["text"] if "reasoning" in step else step["text"])
    text = DIRECTION.sub(r"<b>\g<0></b>", text)
    text = LANDMARKS.sub(
        lambda m: " ".join(f"<mark>{name}</mark>" for name in m[1].split(", ")) if m[1] else m[0], text
    )
    chances = {candidate["viewpoint"]: candidate["probability"] for candidate in step["candidates"]}
    chance = chances.get(step["action"]["viewpoint"], step["stop_probability"])
    edges = len(step["action"]["path"]) - 1
    jump = f" <small>(to a place seen earlier, {edges} moves away)</small>" if edges > 1 else ""
    return f'<li><span class="text">{text}{jump}</span><span class="chance">{chance:.0%}</span></li>'


def _ending(run: Run) -> str:
    if run.halted:
        return "The run was halted."
    last = run.steps[-1]
    if last["outcome"] == "stopped":
        ending = f"The agent chose to stop, with probability {last['stop_probability']:.0%}."
    else:
        ending = f"The agent ran out of steps after {len(run.steps)}, without choosing to stop."
    if not (scores := last["metrics"]):
        return ending
    verdict = "Success" if scores["sr"] else "Failure"
    progress = f", goal progress {scores['gp']:.1f} m" if "gp" in scores else ""
    return f"{ending} <b>{verdict}:</b> {scores['ne']:.1f} m from the goal after {scores['tl']:.1f} m{progress}."
