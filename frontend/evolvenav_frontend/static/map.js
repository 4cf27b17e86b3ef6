// The map on the page, one storey at a time. The agent is an element over the plot, so that it turns with the view.
import { MapCursor } from "./cursor.js";
import { element, fill } from "./dom.js";
import { firstWrongStep } from "./expert.js";
import { extent, layout, pixelOf, plotly } from "./frame.js";
import { PALETTES, traces } from "./traces.js";

const REACH_PX = 12,
  LEGEND_PX = 110;
const rangesOf = ({ xaxis, yaxis }) => JSON.stringify([xaxis.range, yaxis.range]);

export class FloorMap {
  #scene = null;
  #storey = 0;
  #standing = "";
  #drawn = "";
  #framed = "";

  constructor(card, viewer, onPick) {
    Object.assign(this, { card, plot: card.querySelector(".plot"), agent: card.querySelector(".agent") });
    const pick = (viewpoint) => viewpoint !== this.#scene.place && onPick(viewpoint);
    this.cursor = new MapCursor(card.querySelector(".cursor"), pick, (position) => this.#reveal(position));
    this.plot.onclick = (event) => {
      const [near, position] = this.#under(event);
      if (near) pick(near);
      else if (position) viewer.turn(this.#scene.building.bearing(this.#scene.place, position));
    };
    this.plot.onmousemove = (event) => {
      const [near] = this.#under(event);
      this.plot.title = near ? this.#scene.building.nameOf(near) : "";
      this.plot.classList.toggle("near", Boolean(near));
    };
    new ResizeObserver(() => this.#draw()).observe(card);
    new MutationObserver(() => this.#draw()).observe(document.body, { attributeFilter: ["class"] });
    viewer.onTurn = () => this.agent.style.setProperty("rotate", `${viewer.facing}rad`);
  }

  show(scene) {
    const { building, place } = scene,
      standing = [building.id, building.version, place].join();
    if (standing !== this.#standing) this.#storey = building.at(place).storey;
    this.#standing = standing;
    this.#scene = scene;
    this.card.querySelector(".estimated").hidden = !building.estimated;
    this.#draw();
  }

  fit() {
    this.#framed = "";
    this.#draw();
  }

  async #draw() {
    const Plotly = await plotly(),
      scene = this.#scene,
      { clientWidth: width, clientHeight: height } = this.card;
    if (!scene || !width) return;
    const { building, place, path, episode, rival, decision } = scene,
      dark = document.body.classList.contains("dark");
    const colours = PALETTES[dark ? "dark" : "light"],
      frame = layout(extent(scene), width, height, colours, episode ? LEGEND_PX : 0),
      framed = rangesOf(frame);
    const { xaxis, yaxis } = framed === this.#framed ? this.plot.layout : frame, // it keeps the visitor's zoom
      view = { ...frame, xaxis, yaxis };
    const state = JSON.stringify([
      rangesOf(view),
      building.id,
      building.version,
      place,
      path,
      episode?.id,
      scene.name,
      scene.wrong,
      rival,
      decision?.candidates,
      this.#storey,
      dark,
      width,
      height,
    ]);
    if (state === this.#drawn && framed === this.#framed) return;
    const first = !this.#drawn;
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "pan"; // a finger has to scroll the page
    [this.#drawn, this.#framed] = [state, framed];
    const config = { displayModeBar: false, scrollZoom: true, doubleClick: false, showTips: false };
    await Plotly.react(this.plot, traces(scene, this.#storey, colours, view), { ...view, dragmode }, config);
    if (first)
      this.plot
        .on("plotly_relayout", () => (this.#placeAgent(), this.#draw()))
        .on("plotly_relayouting", () => (this.agent.hidden = true));
    this.#placeAgent();
    this.#offerStoreys();
  }

  #offerStoreys() {
    const { building, episode } = this.#scene,
      group = this.card.querySelector(".storeys");
    const button = (_, storey) => {
      const onclick = () => ((this.#storey = storey), this.#draw());
      return element(
        "button",
        { onclick, ariaLabel: `Storey ${storey + 1}`, title: `Storey ${storey + 1}` },
        storey + 1,
      );
    };
    fill(group, `${building.id} ${building.storeys.length}`, () =>
      building.storeys.length > 1 ? building.storeys.map(button) : [],
    );
    [...group.children].forEach((button, storey) => {
      button.ariaPressed = String(storey === this.#storey);
      button.classList.toggle("goal", Boolean(episode?.goals.some((id) => building.at(id).storey === storey)));
    });
  }

  #placeAgent() {
    const { building, place } = this.#scene,
      { position, storey } = building.at(place),
      pixel = (position) => pixelOf(this.plot.layout, position),
      { x, y } = pixel(position);
    this.agent.hidden = storey !== this.#storey;
    Object.assign(this.agent.style, { left: `${x}px`, top: `${y}px` });
    this.cursor.show({ building, place, pixel, viewpoints: building.storeys[this.#storey].viewpoints });
    this.card.querySelector("[data-do=fit]").hidden = rangesOf(this.plot.layout) === this.#framed;
  }

  // Pans to a position that is out of sight.
  #reveal(position) {
    const ranges = ["xaxis", "yaxis"].map((axis) => this.plot.layout[axis].range);
    if (ranges.every(([low, high], axis) => low < position[axis] && position[axis] < high)) return;
    const [x, y] = ranges.map(([low, high], axis) => [low - high, high - low].map((span) => position[axis] + span / 2));
    window.Plotly.relayout(this.plot, { "xaxis.range": x, "yaxis.range": y });
  }

  // The viewpoint under the pointer, if there is one, and the pointer's own position in metres.
  #under(event) {
    if (!this.plot.layout) return [];
    const { building } = this.#scene,
      box = this.plot.getBoundingClientRect();
    const left = event.clientX - box.left,
      top = event.clientY - box.top;
    const { x: x0, y: y0 } = pixelOf(this.plot.layout, [0, 0]),
      { x: x1, y: y1 } = pixelOf(this.plot.layout, [1, 1]);
    const x = (left - x0) / (x1 - x0),
      y = (top - y0) / (y1 - y0);
    const away = (id) => Math.hypot(building.at(id).position[0] - x, building.at(id).position[1] - y) * (x1 - x0);
    const [near] = building.storeys[this.#storey].viewpoints
      .filter((id) => away(id) < REACH_PX)
      .sort((a, b) => away(a) - away(b));
    return [near, [x, y]];
  }
}

// What the map shows of a player's state.
export function sceneOf({ building, place, run, moment, hops, decision }, rival) {
  if (!run) return { building, place, scope: [place] };
  const path = [...run.pathTo(moment), ...hops],
    visited = new Set(path);
  const seen = [...new Set(path.flatMap((id) => building.at(id).neighbors))].filter((id) => !visited.has(id));
  const { episode } = run,
    name = run.source?.name,
    wrongStep = firstWrongStep(run),
    wrong = wrongStep?.step <= moment && wrongStep.viewpoint;
  const ways = [run.pathTo(run.steps.length), [place], episode?.path, episode?.goals, rival?.path],
    scope = ways.flatMap((ids) => ids ?? []);
  return { building, place, scope, path, name, seen, decision, rival, episode, wrong };
}
