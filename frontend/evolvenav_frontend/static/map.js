// The map on the page, one storey at a time. The agent is an element over the plot, so that it turns with the view.
import { element, fill } from "./dom.js";
import { extent, layout, plotly } from "./frame.js";
import { PALETTES, traces } from "./traces.js";

const REACH_PX = 12,
  LEGEND_PX = 110;

export class FloorMap {
  #scene = null;
  #storey = 0;
  #drawn = "";
  #framed = "";

  constructor(card, viewer, onPick) {
    Object.assign(this, { card, plot: card.querySelector(".plot"), agent: card.querySelector(".agent") });
    this.plot.onclick = (event) => {
      const [near, position] = this.#under(event);
      if (near && near !== this.#scene.place) onPick(near);
      else if (position && !near) viewer.turn(this.#scene.building.bearing(this.#scene.place, position));
    };
    this.plot.onmousemove = (event) => {
      const [near] = this.#under(event);
      this.plot.title = near ? this.#scene.building.nameOf(near) : "";
      this.plot.classList.toggle("near", Boolean(near));
    };
    new ResizeObserver(() => this.#draw()).observe(card);
    new MutationObserver(() => this.#draw()).observe(document.body, { attributeFilter: ["class"] });
    const turn = () => (this.agent.style.setProperty("rotate", `${viewer.heading}rad`), requestAnimationFrame(turn));
    turn();
  }

  show(scene) {
    const moved = scene.place !== this.#scene?.place || scene.building !== this.#scene.building;
    if (moved) this.#storey = scene.building.at(scene.place).storey;
    this.#scene = scene;
    this.card.querySelector(".estimated").hidden = !scene.building.estimated;
    this.#draw();
  }

  async #draw() {
    const Plotly = await plotly(),
      scene = this.#scene,
      { clientWidth: width, clientHeight: height } = this.card;
    if (!scene || !width) return;
    const { building, place, path, episode, rival, decision } = scene,
      dark = document.body.classList.contains("dark");
    const state = JSON.stringify([
      building.id,
      place,
      path,
      episode?.id,
      scene.name,
      rival,
      decision?.candidates,
      this.#storey,
      dark,
      width,
      height,
    ]);
    if (state === this.#drawn) return;
    const colours = PALETTES[dark ? "dark" : "light"],
      first = !this.#drawn;
    const box = extent(building, scene.scope);
    const frame = layout(box, width, height, colours, episode ? LEGEND_PX : 0),
      framed = JSON.stringify([frame.xaxis, frame.yaxis]);
    const zoom = framed === this.#framed ? { xaxis: this.plot.layout.xaxis, yaxis: this.plot.layout.yaxis } : {};
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "pan"; // a finger has to scroll the page
    [this.#drawn, this.#framed] = [state, framed];
    const config = { displayModeBar: false, scrollZoom: true, doubleClick: false, showTips: false };
    await Plotly.react(this.plot, traces(scene, this.#storey, colours), { ...frame, ...zoom, dragmode }, config);
    if (first)
      this.plot
        .on("plotly_relayout", () => this.#placeAgent())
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
    fill(group, building, () => (building.storeys.length > 1 ? building.storeys.map(button) : []));
    [...group.children].forEach((button, storey) => {
      button.ariaPressed = String(storey === this.#storey);
      button.classList.toggle("goal", Boolean(episode?.goals.some((id) => building.at(id).storey === storey)));
    });
  }

  #placeAgent() {
    const { position, storey } = this.#scene.building.at(this.#scene.place),
      [left, top] = this.#pixel(position);
    this.agent.hidden = storey !== this.#storey;
    Object.assign(this.agent.style, { left: `${left}px`, top: `${top}px` });
  }

  #pixel([x, y]) {
    const {
      width,
      height,
      xaxis: {
        range: [west, east],
      },
      yaxis: {
        range: [south, north],
      },
    } = this.plot.layout;
    return [((x - west) / (east - west)) * width, ((north - y) / (north - south)) * height];
  }

  // The viewpoint under the pointer, if there is one, and the pointer's own position in metres.
  #under(event) {
    if (!this.plot.layout) return [];
    const { building } = this.#scene,
      box = this.plot.getBoundingClientRect();
    const left = event.clientX - box.left,
      top = event.clientY - box.top;
    const [[x0, y0], [x1, y1]] = [this.#pixel([0, 0]), this.#pixel([1, 1])];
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
    name = run.source?.name;
  const scope = [run.pathTo(run.steps.length), episode?.path, episode?.goals, rival?.path].flatMap((ids) => ids ?? []);
  return { building, place, scope, path, name, seen, decision, rival, episode };
}
