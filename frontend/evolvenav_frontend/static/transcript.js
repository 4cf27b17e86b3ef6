// The run in words: its instruction, each step's reasoning, and how it ended.
import { element, fill, percent, say } from "./dom.js";

const MARKED = /(\[[^\]]*\]?|(?:in front of|to the left of|to the right of|behind|above|below) me)/;

export function writeTranscript(card, player) {
  const { run } = player,
    part = (selector) => card.querySelector(selector),
    list = part("ol");
  part(".welcome").hidden = Boolean(run || player.problem);
  part("blockquote").hidden = !run;
  fill(part("blockquote"), run, () => (run ? instruction(run) : []));
  const steps = run?.steps ?? [],
    last = steps.at(-1),
    ended = run?.done && last.told === undefined;
  while (list.children.length > steps.length) list.lastChild.remove();
  steps.forEach((step, number) => {
    const row = list.children[number] ?? list.appendChild(newRow(() => player.seek(number)));
    const text = words(player.building, step);
    fill(row.firstChild, `${step.run_id} ${text}`, () => describe(step, text));
    row.ariaCurrent = number === player.moment ? "step" : null;
  });
  part(".ending").hidden = !ended;
  part(".ending").dataset.kind = ended ? kindOfEnding(last) : "";
  fill(part(".ending"), ended && last, () => (ended ? [ending(run)] : []));
  say(part(".advice"), advice(player));
  say(part(".problem"), player.problem);
  keepInView(card, player);
}

function newRow(onclick) {
  return element("li", {}, element("button", { onclick, title: "Go to this step" }));
}

function instruction(run) {
  const turns = run.episode?.dialog.map(({ role, text }) => element("span", { className: `turn ${role}` }, text));
  return turns?.length ? turns : [run.instruction];
}

export function words(building, step) {
  const there = building.nameOf(step.action.viewpoint),
    moves = step.action.type === "move";
  if (step.overridden) return moves ? `You chose to go to ${there}.` : "You chose to stop here.";
  if (!step.reasoning) return moves ? `${step.metres.toFixed(1)} m to ${there}` : "The path ends here.";
  return step.reasoning.text.slice(0, step.told);
}

function describe(step, text) {
  const pieces = step.reasoning && !step.overridden ? text.split(MARKED).flatMap(highlight) : [text];
  const edges = step.action.path.length - 1;
  if (edges > 1) pieces.push(element("small", {}, ` (to a place seen earlier, ${edges} moves away)`));
  const chosen = step.candidates.find((candidate) => candidate.viewpoint === step.action.viewpoint);
  const chance = edges ? chosen?.probability : step.stop_probability;
  const title = "The agent's probability for this choice";
  return [
    element("span", { className: "text" }, ...pieces),
    element("span", { className: "chance", title }, chance === undefined ? "" : percent(chance)),
  ];
}

function highlight(piece, index) {
  if (index % 2 === 0 || piece === "[]") return [piece];
  if (!piece.startsWith("[")) return [element("b", {}, piece)];
  const names = piece
    .replace(/[[\]]/g, "")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  return names.flatMap((name, index) => [index ? " " : "", element("mark", {}, name)]);
}

function kindOfEnding(last) {
  if (last.gave_up || last.outcome === "out_of_steps") return "doubt";
  return last.metrics ? (last.metrics.sr ? "success" : "failure") : "stopped";
}

// An agent that gave up or ran out of steps is never said to have arrived, however near the goal it stands.
export function ending(run) {
  const last = run.steps.at(-1),
    chance = percent(last.stop_probability),
    scores = last.metrics;
  let how = `The agent chose to stop, with probability ${chance}.`;
  if (run.source) how = `A path from ${run.source.name}.`;
  else if (last.outcome === "out_of_steps")
    how = `The agent ran out of steps after ${run.steps.length}, without choosing to stop. Its last probability of stopping was ${chance}.`;
  else if (last.overridden) how = `You ended the run. The agent's probability of stopping here was ${chance}.`;
  else if (last.gave_up)
    how = `The agent gave up: it says that it cannot find the goal. It stopped with probability ${chance}.`;
  if (!scores) return how;
  const verdict = { success: "Success:", failure: "Failure:", doubt: "It is" }[kindOfEnding(last)];
  const progress = "gp" in scores ? `, with ${scores.gp.toFixed(1)} m of goal progress` : "";
  return `${how} ${verdict} ${scores.ne.toFixed(1)} m from the goal after ${scores.tl.toFixed(1)} m${progress}.`;
}

function advice({ run, busy, playing, canTakeOver, atEnd, decision, moment }) {
  if (busy && playing && !run?.steps.length) return "The agent is reading…";
  if (busy || atEnd || !canTakeOver) return "";
  if (!decision && run.steps[moment - 1]?.overridden) return "You are steering. Run hands back to the agent.";
  return "Paused. Click a circle to take over.";
}

// Scrolls only when something has changed, so that the visitor can scroll too.
function keepInView(card, { run, moment, problem }) {
  const scroller = card.querySelector(".scroller"),
    row = card.querySelector("[aria-current]");
  const state = `${run?.id} ${moment} ${scroller.scrollHeight} ${problem}`;
  if (state === scroller.state) return;
  scroller.state = state;
  const middle = row?.nextSibling && !problem && row.offsetTop - scroller.clientHeight / 2 + row.offsetHeight / 2;
  scroller.scrollTop = run?.steps.length || problem ? middle || scroller.scrollHeight : 0;
}
