// The bar under the transcript: a run's link, its exports, and the other attempts at its episode.
import { get, path } from "./api.js";
import { element, save } from "./dom.js";
import { asPng, drawFigure } from "./figure.js";

export class Keeping {
  rival = null;
  #attempts = [];
  #run = null;

  constructor(bar, player) {
    Object.assign(this, { bar, player, select: bar.querySelector("select") });
    this.select.onchange = () => ((this.rival = this.#attempts[this.select.selectedIndex - 1]), player.render());
  }

  async show(run) {
    this.bar.hidden = !run?.link;
    if (run === this.#run) return;
    [this.#run, this.rival, this.select.hidden] = [run, null, true];
    const attempts = (await run?.attempts().catch(() => null)) ?? [];
    if (run !== this.#run) return;
    const label = ({ name, metrics }) => (metrics ? `${name}, ${metrics.ne.toFixed(1)} m off` : name);
    this.select.replaceChildren(
      ...["Compare with…", ...attempts.map(label)].map((text) => element("option", {}, text)),
    );
    [this.#attempts, this.select.hidden] = [attempts, !attempts.length];
  }

  async copyLink(button) {
    if (!navigator.clipboard) return void prompt("This run's link", location.href); // over plain HTTP
    await navigator.clipboard.writeText(location.href);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy link"), 1500);
  }

  async saveJson() {
    const { id, episode, source } = this.#run,
      data = id ? await get(path("runs", id)) : { episode, ...source };
    this.#save(new Blob([JSON.stringify(data, null, 1)], { type: "application/json" }), "json");
  }

  async saveSvg() {
    this.#save(await this.#figure(), "svg");
  }

  async savePng() {
    this.#save(await asPng(await this.#figure()), "png");
  }

  #figure() {
    return drawFigure(this.player.building, this.#run, this.rival);
  }

  #save(blob, suffix) {
    save(blob, `evolvenav-${this.#run.id?.slice(0, 8) ?? this.#run.episode.id}.${suffix}`);
  }
}
