// Joins the player to its markup: what each control does, and what each shows.
import { get } from "./api.js";
import { element, fill, percent, say, wrap } from "./dom.js";
import { examples } from "./examples.js";
import { Keeping } from "./keeping.js";
import { FloorMap, sceneOf } from "./map.js";
import { Player } from "./player.js";
import { writeTranscript } from "./transcript.js";
import { Viewer } from "./viewer.js";

const TURN_RAD = Math.PI / 6;

export function attach(root) {
  const part = (selector) => root.querySelector(selector),
    pick = (viewpoint) => player.pick(viewpoint);
  const viewer = new Viewer(part(".stage"), pick),
    map = new FloorMap(part("#map"), viewer, pick);
  const player = new Player(viewer, render),
    keeping = new Keeping(part(".keep"), player);
  const buildings = part(".where select"),
    timeline = part(".transport input"),
    field = part("textarea");
  const enter = (building) => player.open(new URLSearchParams(building && { building }));
  const follow = (text) => player.building && player.follow((field.value = text));
  const commands = {
    toggle: () => player.toggle(),
    step: () => player.step(),
    stop: () => player.canTakeOver && player.pick("stop"),
    reset: () => enter(player.building?.id),
    swap: () => part("#player").classList.toggle("swapped"),
  };

  function open(query) {
    document.getElementById("walk-button").click();
    part(".stage").focus({ preventScroll: true });
    scrollTo({ top: 0 });
    field.value = "";
    player.open(query);
  }

  function render() {
    const { building, place, run } = player;
    writeTranscript(part("#transcript"), player);
    if (!building) return;
    keeping.show(run);
    map.show(sceneOf(player, keeping.rival));
    viewer.mark(player.decision, !player.moving);
    showTransport(part(".transport"), player);
    showBuildings(buildings, building);
    part(".place").textContent = building.nameOf(place);
    const { lack, captions } = viewer.sight;
    say(part(".note"), lack && captions.length ? `${lack}, so you see the captions, each in its direction` : lack);
    fill(part(".examples"), building, () => examples(building, follow, open));
    const link = run?.link ?? `?${new URLSearchParams({ building: building.id })}`;
    if (location.search !== link) history.replaceState(null, "", link);
  }

  root.onclick = async ({ target }) => {
    const button = target.closest("[data-do]"),
      name = button?.dataset.do;
    if (name in commands) commands[name]();
    else if (name) await keeping[name](button).catch(({ message }) => ((player.problem = message), render()));
  };
  part("form").onsubmit = (event) => (event.preventDefault(), follow(field.value));
  field.onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) (event.preventDefault(), follow(field.value));
  };
  buildings.onchange = () => enter(buildings.value);
  timeline.oninput = () => player.seek(Number(timeline.value));
  part(".stage").addEventListener("keydown", (event) => steer(event, player), true);
  document.addEventListener("click", (event) => {
    const link = event.target.closest?.("a[data-open]");
    if (link && !event.ctrlKey && !event.metaKey) (event.preventDefault(), open(new URLSearchParams(link.search)));
  });
  document.addEventListener("evolvenav:open", ({ detail }) => open(detail));
  window.evolvenav = player; // for tests, and for the curious
  player.open(new URLSearchParams(location.search));
}

function steer(event, player) {
  const { viewer } = player,
    off = (link) => Math.abs(wrap(link.heading - viewer.heading));
  const [ahead] = viewer.sight?.links.filter((link) => off(link) < Math.PI / 3).sort((a, b) => off(a) - off(b)) ?? [];
  const action = {
    ArrowLeft: () => viewer.turn(viewer.heading - TURN_RAD),
    ArrowRight: () => viewer.turn(viewer.heading + TURN_RAD),
    ArrowDown: () => viewer.turn(viewer.heading + Math.PI),
    ArrowUp: () => ahead && !player.moving && player.pick(ahead.viewpoint),
    " ": event.target.tagName !== "BUTTON" && (() => player.run && player.toggle()),
  }[event.key];
  if (action && viewer.sight && !event.altKey) (event.preventDefault(), action());
}

function showTransport(bar, { run, moment, playing, atEnd, busy, decision, canTakeOver }) {
  bar.hidden = !run;
  if (!run) return;
  const [toggle, step, stop] = bar.querySelectorAll("button"),
    timeline = bar.querySelector("input");
  toggle.lastChild.textContent = playing ? "Pause" : atEnd ? "Replay" : "Run";
  toggle.classList.toggle("playing", playing);
  step.disabled = atEnd;
  stop.disabled = !canTakeOver || atEnd;
  stop.hidden = Boolean(run.source);
  stop.lastChild.textContent = decision?.stop_probability === undefined ? "" : percent(decision.stop_probability);
  timeline.max = run.done ? run.lastMoment : Math.max(run.steps.length, moment + 1);
  if (playing || !busy) timeline.value = moment; // but not while it is being dragged
  const number = Math.min(moment + 1, run.done ? run.steps.length : Infinity);
  bar.querySelector(".moment").textContent =
    timeline.ariaValueText = `Step ${number}${run.done ? ` of ${run.steps.length}` : ""}`;
}

async function showBuildings(select, building) {
  if (select.shown === building) return;
  select.shown = building;
  const entries = await get("buildings").catch(() => [building]),
    { id: current, name } = select.shown;
  select.replaceChildren(...entries.map(({ id }) => element("option", { value: id, selected: id === current }, id)));
  select.title = name;
}
