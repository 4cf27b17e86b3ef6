// The bar under the transcript: a run's link, its exports, and the other attempts at its episode.
import { get, path } from "./api.js";
import { element, save } from "./dom.js";
import { asPng, drawFigure } from "./figure.js";

export class Keeping {
  #attempts = [];
  #run = null;
  #link = null;
  #asked = 0;

  constructor(bar, player) {
    Object.assign(this, { bar, player, select: bar.querySelector("select") });
    this.select.onchange = () => ((player.rivalId = this.select.value), player.render());
  }

  get rival() {
    return this.#attempts.find(({ id }) => id === this.player.rivalId);
  }

  // The query that opens what is shown, with its comparison.
  get link() {
    const { run, building, rivalId, record } = this.player;
    if (record) return record.link;
    if (!run?.link) return `?${new URLSearchParams({ building: building.id })}`;
    return rivalId ? `${run.link}&${new URLSearchParams({ with: rivalId })}` : run.link;
  }

  show(run) {
    this.bar.hidden = !run?.link;
    if (run !== this.#run) this.#attempts = [];
    if (run !== this.#run || run?.link !== this.#link) {
      [this.#run, this.#link] = [run, run?.link];
      this.refresh();
    }
    this.select.hidden = !this.#attempts.length;
    this.select.value = this.rival?.id ?? "";
  }

  async refresh() {
    const asked = ++this.#asked,
      attempts = await this.#run?.attempts().catch(() => null);
    if (!attempts || asked !== this.#asked) return;
    const label = ({ name, metrics }) => (metrics?.ne >= 0 ? `${name}, ${metrics.ne.toFixed(1)} m off` : name);
    this.select.replaceChildren(
      element("option", { value: "" }, "Compare with…"),
      ...attempts.map((attempt) => element("option", { value: attempt.id }, label(attempt))),
    );
    this.#attempts = attempts;
    if (!this.rival) this.player.rivalId = null;
    this.player.render();
  }

  async copyLink(button) {
    const { href } = new URL(this.link, location.href);
    if (!navigator.clipboard) return void prompt("This run's link", href); // over plain HTTP
    await navigator.clipboard.writeText(href);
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
    return drawFigure(this.player.building, this.#run.snapshot(), this.rival);
  }

  #save(blob, suffix) {
    save(blob, `evolvenav-${this.#run.id?.slice(0, 8) ?? this.#run.episode.id}.${suffix}`);
  }
}
