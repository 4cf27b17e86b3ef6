// A run whose observations come from a robot or a simulator. The page only watches it.
import { get, path } from "./api.js";
import { Building } from "./building.js";
import { Run } from "./run.js";

export class LiveRun extends Run {
  // Its building holds what it has been told so far, and has a panorama only where it has stood.
  static async of(run) {
    return new LiveRun({ ...run, map: await Building.load(run.id, true) });
  }

  // Where the last step leads has not been reported yet.
  get lastMoment() {
    return this.steps.length - 1;
  }

  poseAt(moment) {
    return this.steps[Math.min(moment, this.lastMoment)];
  }

  // The caller may stop short on its way, or turn up somewhere else.
  pathTo(moment) {
    const reached = ({ viewpoint }, number) => {
      const way = this.steps[number].action.path;
      return way.includes(viewpoint) ? way.slice(1, way.indexOf(viewpoint) + 1) : [viewpoint];
    };
    return [this.start, ...this.steps.slice(1, moment + 1).flatMap(reached)];
  }

  // The map grows first, so that it holds every step that is shown.
  async catchUp() {
    const { steps } = await get(path("runs", this.id));
    if (steps.length === this.steps.length) return;
    await this.map.reload();
    this.steps = [...this.steps, ...steps.slice(this.steps.length)];
  }
}
