// The panel over the view, which shows one side of the present step: what the agent saw, or what training would teach.
import { get, path } from "./api.js";
import { element, fill, say } from "./dom.js";
import { describeEvidence } from "./evidence.js";
import { describeLesson } from "./lesson.js";

export class Inspector {
  #lens = null;

  constructor(scene, player) {
    Object.assign(this, { player, bar: scene.querySelector(".lenses"), panel: scene.querySelector(".inspector") });
    this.bar.onclick = ({ target }) => {
      if (target.value) this.#lens = target.value === this.#lens ? null : target.value;
      this.show();
    };
  }

  show() {
    const { building, run, decision, moment, viewer } = this.player;
    this.bar.hidden = !run || Boolean(run.source);
    this.bar.querySelector("[value=lesson]").hidden = Boolean(run?.live); // labels need a stored building
    if (run?.live && this.#lens === "lesson") this.#lens = null;
    this.panel.hidden = this.bar.hidden || !this.#lens;
    for (const button of this.bar.children) button.ariaPressed = String(button.value === this.#lens);
    if (this.panel.hidden) return;
    const step = run.wholeSteps.includes(decision) && decision;
    const key = [this.#lens, step && run.id, moment].join();
    fill(this.panel, key, () => {
      if (!step) return [element("small", {}, "This shows once the agent has decided.")];
      if (this.#lens === "evidence") return describeEvidence(building, step, (heading) => viewer.turn(heading));
      this.#fetchLesson(key, path("runs", run.id, "steps", step.step, "lesson"));
      return [element("small", {}, "Asking the agent…")];
    });
  }

  async #fetchLesson(key, target) {
    const problem = element("p", { className: "problem" });
    const parts = await get(target).then(describeLesson, ({ message }) => say(problem, message));
    if (this.panel.filledWith === key) this.panel.replaceChildren(...(parts ?? [problem]));
  }
}
