// The 360° view. Each viewpoint gets a Pannellum viewer of its own, which fades in over the last one.
import { element, percent, wrap } from "./dom.js";
import { seenWords } from "./evidence.js";

const FIELD_OF_VIEW = 100,
  PITCH = -8,
  FADE_MS = 450,
  TIMELINE_PX = 76,
  CAMERA_M = 1.4;
const degrees = (radians) => (radians * 180) / Math.PI;
let backdrop = null;

export class Viewer {
  #stage;
  #onPick;
  #shown = null; // { key, version, sight, layer, view, buttons, landmarks, target }
  #frame = 0;
  onTurn = () => {}; // called at each frame in which the view may have turned

  constructor(stage, onPick) {
    [this.#stage, this.#onPick] = [stage, onPick];
    new ResizeObserver(() => stage.clientWidth && this.#shown?.view.resize()).observe(stage);
  }

  get sight() {
    return this.#shown?.sight;
  }

  // The way that the visitor faces once a turn is over.
  get heading() {
    return this.#shown?.target ?? this.facing;
  }

  get turning() {
    return Math.abs(wrap(this.heading - this.facing)) > 0.1;
  }

  get facing() {
    return this.#shown ? (this.#shown.view.getYaw() * Math.PI) / 180 : 0;
  }

  async show(building, viewpoint, heading) {
    const key = `${building.id}/${viewpoint}`,
      { version } = building,
      last = this.#shown;
    if (last?.key === key && last.version === version) return void this.turn(heading);
    const sight = await building.sight(viewpoint),
      buttons = new Map();
    const panorama = sight.panorama ? URL.createObjectURL(sight.panorama) : (backdrop ??= drawBackdrop());
    const layer = this.#stage.appendChild(element("div", { className: "layer" }));
    const markers = sight.links.map((link) => this.#marker(building, viewpoint, link, buttons));
    const view = pannellum.viewer(layer, {
      panorama,
      yaw: degrees(wrap(heading)),
      pitch: PITCH,
      hfov: FIELD_OF_VIEW,
      hotSpots: [...(sight.panorama ? [] : sight.captions.map(caption)), ...markers],
      autoLoad: true,
      showControls: false,
      mouseZoom: false,
      disableKeyboardCtrl: true,
      escapeHTML: true,
    });
    await new Promise((settle) => view.on("load", settle).on("error", settle));
    URL.revokeObjectURL(panorama);
    layer.tabIndex = -1;
    const shown = (this.#shown = { key, version, sight, layer, view, buttons, landmarks: [] });
    for (const grab of ["mousedown", "touchstart"]) view.on(grab, () => ((shown.target = null), this.#track()));
    view.on("animatefinished", () => shown === this.#shown && this.#track(false));
    this.#track(false);
    this.#stage.dataset.place = key;
    layer.classList.add("in");
    if (last) this.#retire(last);
    if (building.live) return;
    sight.links.forEach((link) => building.sight(link.viewpoint).catch(() => {})); // so that the next move is at once
  }

  // Returns the milliseconds that the turn takes.
  turn(heading) {
    const angle = degrees(wrap(heading - this.facing)),
      { view } = this.#shown;
    const ms = matchMedia("(prefers-reduced-motion)").matches ? 0 : 250 + 5 * Math.abs(angle);
    this.#shown.target = wrap(heading);
    if (view.isLoaded()) (this.#track(), view.lookAt(PITCH, view.getYaw() + angle, FIELD_OF_VIEW, ms));
    return ms;
  }

  // A view at rest asks for no frames.
  #track(moving = true) {
    cancelAnimationFrame(this.#frame);
    this.onTurn();
    if (moving) this.#frame = requestAnimationFrame(() => this.#track());
  }

  // `step` is the decision that was made here, if there is one, and `expert` where the expert goes from here.
  mark(step, expert, enabled) {
    for (const [viewpoint, button] of this.#shown?.buttons ?? []) {
      const candidate = step?.candidates.find((candidate) => candidate.viewpoint === viewpoint);
      button.textContent = candidate ? percent(candidate.probability) : "";
      button.classList.toggle("chosen", step?.action.path[1] === viewpoint);
      button.classList.toggle("expert", expert === viewpoint);
      button.disabled = !enabled;
      button.title = candidate ? seenWords(candidate).join(", ") : "";
    }
    if (this.#shown) this.#markLandmarks(step);
  }

  // One label for each heading, with the names that have been written out so far.
  #markLandmarks(step) {
    const { view, landmarks: old } = this.#shown,
      { text = "", landmarks = [], headings = [] } = (!step?.overridden && step?.reasoning) || {},
      isAt = (heading) => (name, index) => headings[index] === heading && text.slice(0, step.told).includes(name);
    const wanted = [...new Set(headings)]
      .map((heading) => ({ heading, names: landmarks.filter(isAt(heading)) }))
      .filter(({ heading, names }) => heading !== null && names.length);
    if (JSON.stringify(wanted) === JSON.stringify(old) || !view.isLoaded()) return;
    old.forEach(({ heading }) => view.removeHotSpot(`landmarks ${heading}`));
    this.#shown.landmarks = wanted;
    for (const { heading, names } of wanted) {
      const createTooltipFunc = (spot) => spot.append(...names.map((name) => element("span", {}, name)));
      const place = { id: `landmarks ${heading}`, yaw: degrees(wrap(heading)), pitch: 0 };
      view.addHotSpot({ ...place, cssClass: "landmark", createTooltipFunc });
    }
  }

  // In degrees. A marker any lower would be out of sight, or under the timeline of a small view.
  get #lowestPitch() {
    const { clientWidth: width, clientHeight: height } = this.#stage,
      focalLength = width / 2 / Math.tan((FIELD_OF_VIEW * Math.PI) / 360);
    return width ? Math.max(PITCH - degrees(Math.atan2(height / 2 - TIMELINE_PX, focalLength)), -27) : -27;
  }

  #retire({ layer, view }) {
    if (layer.contains(document.activeElement)) this.#stage.focus({ preventScroll: true });
    layer.classList.add("out");
    setTimeout(() => (view.destroy(), layer.remove()), FADE_MS);
  }

  // A marker lies on the floor beneath its viewpoint, but never so low that it is out of sight.
  #marker(building, here, link, buttons) {
    const rise = link.distance * Math.sin(link.elevation) - CAMERA_M,
      room = building.roomOf(link.viewpoint),
      name = building.at(link.viewpoint).name || (room !== building.roomOf(here) && room);
    const pitch = Math.max(degrees(Math.atan2(rise, link.distance * Math.cos(link.elevation))), this.#lowestPitch);
    const onclick = () => this.#onPick(link.viewpoint);
    const button = element("button", {
      ariaLabel: `Go ${building.wayTo(here, link.viewpoint)}`,
      value: link.viewpoint,
      onclick,
    });
    buttons.set(link.viewpoint, button);
    const createTooltipFunc = (spot) => spot.append(button, ...(name ? [element("span", {}, name)] : []));
    return { yaw: degrees(wrap(link.heading)), pitch, cssClass: "marker", createTooltipFunc };
  }
}

function caption(slot) {
  const lines = ["top", "middle", "down"].map((level) => element("p", { className: level }, slot[level]));
  const createTooltipFunc = (spot) => spot.append(...lines);
  return { yaw: degrees(wrap(slot.heading)), pitch: 3, cssClass: "caption", createTooltipFunc };
}

// A horizon and a grid, so that turning can be felt where there is no photograph.
function drawBackdrop() {
  const canvas = element("canvas", { width: 2048, height: 1024 }),
    pen = canvas.getContext("2d");
  for (const [colour, top] of [
    ["#1e293b", 0],
    ["#0f172a", 512],
  ]) {
    pen.fillStyle = colour;
    pen.fillRect(0, top, 2048, 512);
  }
  pen.fillStyle = "#334155";
  for (let x = 128; x < 2048; x += 256) pen.fillRect(x, 0, 1, 1024);
  return canvas.toDataURL();
}
