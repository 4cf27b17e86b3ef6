// The run in words: its instruction, each step's reasoning, and how it ended.
import { element, fill, percent, say } from "./dom.js";
import { sureness } from "./evidence.js";
import { agrees, expertWords, firstWrongStep, succeeds } from "./expert.js";
import { writeScores } from "./scores.js";
import { marked } from "./sentences.js";

const UNKNOWN_BUILDING = { wayTo: (_, to) => `to ${to}` };

export function writeTranscript(card, player, rival) {
  const run = player.record ?? player.run,
    building = player.record ? UNKNOWN_BUILDING : player.building,
    part = (selector) => card.querySelector(selector),
    list = part("ol");
  part(".welcome").hidden = Boolean(run || player.problem);
  const isConversation = run?.firstFollowUp < Infinity;
  part("blockquote").hidden = !run || isConversation;
  writeInstruction(part("blockquote"), run);
  const steps = run?.steps ?? [],
    last = steps.at(-1),
    ended = run?.done && last.told === undefined,
    wrong = run && firstWrongStep(run);
  while (list.children.length > steps.length) list.lastChild.remove();
  steps.forEach((step, number) => {
    const row = list.children[number] ?? list.appendChild(newRow(() => player.seek(number)));
    const text = words(building, step),
      expert = step.told === undefined ? expertWords(building, run, step) : "";
    const said = (isConversation && (number ? step.follow_up : run.instruction)) || "",
      key = [step.run_id, text, expert, step.told === undefined].join();
    row.firstChild.hidden = !said;
    fill(row.firstChild, said, () => [said]);
    fill(row.lastChild, key, () => describe(step, text, expert, agrees(run, step)));
    row.classList.toggle("wrong", Boolean(expert) && step === wrong);
    row.lastChild.disabled = Boolean(player.record);
    row.ariaCurrent = !player.record && number === player.moment ? "step" : null;
  });
  part(".ending").hidden = !ended;
  part(".ending").dataset.kind = ended ? kindOfEnding(run) : "";
  fill(part(".ending"), ended && last, () => (ended ? [ending(run)] : []));
  writeScores(part(".scores"), ended ? run : null, rival);
  say(part(".advice"), advice(player));
  say(part(".problem"), player.problem);
  keepInView(card, player);
}

function newRow(onclick) {
  return element(
    "li",
    {},
    element("p", { className: "said" }),
    element("button", { onclick, title: "Go to this step" }),
  );
}

// Of a dialog, the newest turns are the ones to follow, so they are the ones in sight.
function writeInstruction(quote, run) {
  const turns = run?.episode?.dialog ?? [],
    isNew = quote.filledWith !== run,
    turn = ({ role, text }) => element("span", { className: `turn ${role}` }, text);
  const earlier = run?.episode?.earlier ? [element("small", {}, `After “${run.episode.earlier.instruction}”\n`)] : [];
  fill(quote, run, () => (turns.length ? turns.map(turn) : [...earlier, run?.instruction ?? ""]));
  if (isNew || quote.shownHeight !== quote.clientHeight) quote.scrollTop = turns.length ? quote.scrollHeight : 0;
  quote.shownHeight = quote.clientHeight;
}

export function words(building, step) {
  const way = building.wayTo(step.viewpoint, step.action.viewpoint),
    moves = step.action.type === "move";
  if (step.overridden) return moves ? `Steered by hand ${way}.` : "Stopped by hand.";
  if (!step.reasoning) return moves ? `${step.metres.toFixed(1)} m ${way}` : "The path ends here.";
  return step.reasoning.text.slice(0, step.told);
}

function describe(step, text, expert, agreed) {
  const pieces = step.reasoning && !step.overridden ? marked(text) : [text];
  const edges = step.action.path.length - 1;
  if (edges > 1) pieces.push(element("small", {}, ` (to a place seen earlier, ${edges} moves away)`));
  if (step.told === undefined && typeof step.confidence === "number")
    pieces.push(element("small", { className: "sureness" }, sureness(step)));
  if (expert && !agreed) pieces.push(element("small", { className: "expert" }, expert));
  const chosen = step.candidates.find((candidate) => candidate.viewpoint === step.action.viewpoint);
  const chance = edges ? chosen?.probability : step.stop_probability;
  const title = "The agent's probability for this choice";
  return [
    element("span", { className: "text" }, ...pieces),
    ...(expert && agreed ? [element("span", { className: "agreed", title: expert, ariaLabel: expert }, "✓")] : []),
    element("span", { className: "chance", title }, chance === undefined ? "" : percent(chance)),
  ];
}

function kindOfEnding(run) {
  const last = run.steps.at(-1);
  if (last.gave_up || last.outcome === "out_of_steps") return "doubt";
  if (run.steeredSteps) return "steered";
  return last.metrics ? (succeeds(last) ? "success" : "failure") : "stopped";
}

// An agent that gave up, ran out of steps or was steered is never said to have arrived, however near the goal it stands.
export function ending(run) {
  const last = run.steps.at(-1),
    chance = percent(last.stop_probability),
    scores = last.metrics;
  let how = `The agent chose to stop, with probability ${chance}.`;
  if (run.source) how = `A path from ${run.source.name}.`;
  else if (last.outcome === "out_of_steps")
    how = `The agent ran out of steps after ${run.steps.length}, without choosing to stop. Its last probability of stopping was ${chance}.`;
  else if (last.overridden) how = `It was ended by hand. The agent's probability of stopping here was ${chance}.`;
  else if (last.gave_up)
    how = `The agent gave up: it says that it cannot find the goal. It stopped with probability ${chance}.`;
  if (run.steeredSteps) how = `${steering(run)} ${how}`;
  if (run.episode && run.firstFollowUp < Infinity) return `${how} After a follow-up, the episode is not scored.`;
  if (!scores) return how;
  if (!("ne" in scores))
    return `${how} ${succeeds(last) ? "That is right" : "Failure"}: the building has no such goal.`;
  const verdict = { success: "Success:", failure: "Failure:" }[kindOfEnding(run)] ?? "It is";
  const progress = "gp" in scores ? `, with ${scores.gp.toFixed(1)} m of goal progress` : "";
  return `${how} ${verdict} ${scores.ne.toFixed(1)} m from the goal after ${scores.tl.toFixed(1)} m${progress}.`;
}

// What a figure says under its instruction.
export function summary(run) {
  const last = run.steps.at(-1);
  if (run.done) return ending(run) + (typeof last.confidence === "number" ? ` It was ${sureness(last)}.` : "");
  return `The run is unfinished. ${run.steeredSteps ? steering(run) : ""}`;
}

function steering({ steeredSteps, steps }) {
  return `Steered by hand at ${steeredSteps} of ${steps.length} step${steps.length > 1 ? "s" : ""}, so this is not the agent's own result.`;
}

function advice({ run, busy, playing, canTakeOver, away, reopened, decision, moment }) {
  if (run?.live) return run.done ? "" : "Live: each step appears here as the robot reports.";
  if (run && away) return "The next run starts where you stand now.";
  if (reopened) return "Click a circle to go on from here, in a new run.";
  if (busy && playing && !run?.steps.length) return "The agent is reading…";
  if (busy || !canTakeOver) return "";
  if (!decision && run.steps[moment - 1]?.overridden) return "You are steering. Run hands back to the agent.";
  return "Paused. Click a circle to take over.";
}

// Scrolls only when something has changed, so that the visitor can scroll too.
function keepInView(card, { run, moment, problem }) {
  const scroller = card.querySelector(".scroller"),
    row = card.querySelector("[aria-current]");
  const state = `${run?.id} ${moment} ${scroller.scrollHeight} ${scroller.clientHeight} ${problem}`;
  if (state === scroller.state) return;
  scroller.state = state;
  const middle = row?.nextSibling && !problem && row.offsetTop - scroller.clientHeight / 2 + row.offsetHeight / 2;
  scroller.scrollTop = run?.steps.length || problem ? middle || scroller.scrollHeight : 0;
}
