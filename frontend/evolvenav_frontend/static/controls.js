// Joins the player to its markup: what each control does, and what each shows.
import { Address } from "./address.js";
import { get, onChange } from "./api.js";
import { element, fill, percent, say } from "./dom.js";
import { examples } from "./examples.js";
import { expertAt } from "./expert.js";
import { Inspector } from "./inspector.js";
import { Keeping } from "./keeping.js";
import { FloorMap, sceneOf } from "./map.js";
import { Player } from "./player.js";
import { steerWithKeys } from "./steering.js";
import { writeTranscript } from "./transcript.js";
import { Viewer } from "./viewer.js";

export function attach(root) {
  const part = (selector) => root.querySelector(selector),
    pick = (viewpoint) => player.pick(viewpoint);
  const viewer = new Viewer(part(".stage"), pick),
    map = new FloorMap(part("#map"), viewer, pick);
  const player = new Player(viewer, render),
    keeping = new Keeping(part(".keep"), player),
    inspector = new Inspector(part(".scene"), player);
  const buildings = part(".where select"),
    timeline = part(".transport input"),
    field = part("textarea");
  const address = new Address((query) => player.open(query));
  const enter = (building) => (address.advance(), player.open(new URLSearchParams(building && { building })));
  const follow = (text) => {
    if (!player.building) return;
    if (player.run) address.advance();
    field.value = text;
    player.follow(text, () => clear(text));
  };
  const followUp = (text) => player.followUp(text, () => clear(text));
  const submit = () => (player.canFollowUp ? followUp : follow)(field.value);
  // The box keeps an instruction until the server has accepted it, and whatever has been typed since.
  const clear = (text) => field.value === text && (field.value = "");
  let imported = {}; // the latest upload's answer
  const commands = {
    toggle: () => player.toggle(),
    step: () => player.step(),
    stop: () => player.canTakeOver && player.pick("stop"),
    reopen: () => player.reopen(),
    runAgent: () => open(new URLSearchParams({ ...player.run.episodeKey, with: player.run.source.results_id })),
    fit: () => map.fit(),
    anew: () => follow(field.value),
    reset: () => enter(player.building?.live ? undefined : player.building?.id),
    swap: () => part("#player").classList.toggle("swapped"),
  };

  function open(query) {
    address.advance();
    part(".stage").focus({ preventScroll: true });
    scrollTo({ top: 0 });
    field.value = "";
    player.open(query);
  }

  function render() {
    const { building, place, run } = player;
    keeping.show(run);
    writeTranscript(part("#transcript"), player, keeping.rival);
    if (!building) return;
    map.show(sceneOf(player, keeping.rival));
    const expert = !player.away && expertAt(run, { step: player.moment, viewpoint: place });
    viewer.mark(player.decision, expert, !player.moving);
    inspector.show();
    showBox(part(".ask"), player);
    part("#player").classList.toggle("episode", Boolean(run?.episode));
    part("#player").classList.toggle("dialog", Boolean(run?.episode?.dialog.length));
    const warnings = (player.record ?? run)?.warnings ?? (imported.id === building.id ? imported.warnings : []);
    const item = (text) => {
      const node = element("li");
      return (say(node, text), node);
    };
    fill(part(".warnings"), warnings.join(), () => warnings.map(item));
    showTransport(part(".transport"), player);
    showBuildings(buildings, player);
    Object.assign(part(".place"), { textContent: building.nameOf(place), title: `Viewpoint ${place}` });
    const { lack, captions } = viewer.sight;
    say(part(".note"), lack && captions.length ? `${lack}, so you see the captions, each in its direction` : lack);
    fill(part(".examples"), building, () => (building.live ? [] : examples(building, follow, open)));
    address.show(keeping.link);
  }

  root.onclick = async ({ target }) => {
    const button = target.closest("[data-do]"),
      name = button?.dataset.do;
    if (name in commands) commands[name]();
    else if (name) await keeping[name](button).catch(({ message }) => ((player.problem = message), render()));
  };
  part("form").onsubmit = (event) => (event.preventDefault(), submit());
  field.onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) (event.preventDefault(), submit());
  };
  buildings.onchange = () => enter(buildings.value);
  timeline.oninput = () => player.seek(Number(timeline.value));
  new ResizeObserver(render).observe(part(".scroller"));
  steerWithKeys(part(".stage"), player);
  document.addEventListener("click", (event) => {
    const link = event.target.closest?.("a[data-open]");
    if (link && !event.ctrlKey && !event.metaKey) (event.preventDefault(), open(new URLSearchParams(link.search)));
  });
  document.addEventListener("evolvenav:imported", ({ detail }) => {
    imported = detail;
    open(new URLSearchParams({ building: detail.id }));
  });
  onChange(() => {
    buildings.listedFor = null;
    player.dropDeleted().then(
      () => keeping.refresh().then(render),
      () => {},
    ); // the next request reports an absent API
  });
  window.evolvenav = player; // for tests, and for the curious
  player.open(new URLSearchParams(location.search));
}

function showBox(form, { building, canFollowUp }) {
  const [field, submit, anew] = form.elements;
  field.placeholder = canFollowUp ? "Correct it, or go on" : "Where should the agent go?";
  if (building.live) field.placeholder = "A live run takes its instructions from its caller";
  field.disabled = submit.disabled = building.live;
  submit.firstChild.data = canFollowUp ? "Follow up" : "Walk";
  anew.hidden = !canFollowUp;
}

function showTransport(bar, { run, moment, playing, atEnd, busy, decision, isDriving, canTakeOver, canReopen }) {
  bar.hidden = !run;
  if (!run) return;
  const [toggle, step, stop, reopen] = bar.querySelectorAll("button"),
    timeline = bar.querySelector("input");
  toggle.lastChild.textContent = playing ? "Pause" : atEnd ? "Replay" : "Run";
  toggle.classList.toggle("playing", playing);
  step.disabled = atEnd;
  stop.disabled = !canTakeOver || atEnd;
  stop.hidden = !isDriving || canReopen;
  reopen.hidden = !canReopen;
  stop.lastChild.textContent = decision?.stop_probability === undefined ? "" : percent(decision.stop_probability);
  timeline.max = run.done || run.live ? run.lastMoment : Math.max(run.steps.length, moment + 1);
  if (playing || !busy) timeline.value = moment; // but not while it is being dragged
  const number = Math.min(moment + 1, run.done ? run.steps.length : Infinity);
  bar.querySelector(".moment").textContent =
    timeline.ariaValueText = `Step ${number}${run.done ? ` of ${run.steps.length}` : ""}`;
}

// The list names the building that is shown, except while the one that was chosen in it loads.
async function showBuildings(select, player) {
  const { building } = player;
  if (select.listedFor !== building) {
    select.listedFor = building;
    const ids = (await get("buildings").catch(() => [])).map(({ id }) => id);
    const option = (id) => element("option", { value: id }, building.live && id === building.id ? "Live run" : id);
    if (select.listedFor === building) select.replaceChildren(...[...new Set([...ids, building.id])].map(option));
  } else if (player.busy && !player.playing) return;
  Object.assign(select, { value: player.building.id, title: player.building.name });
}
