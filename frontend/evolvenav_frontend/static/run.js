// A run as data. Moment n is where the agent stands before step n.
import { get, path, send } from "./api.js";

// The heading to look at for a step: the way that it leaves or, at a stop, what it says that it sees.
export function focusOf(step, { links }) {
  if (step?.action.type === "stop") return step.reasoning?.headings?.find((heading) => heading !== null);
  return links.find((link) => link.viewpoint === step?.action.path[1])?.heading;
}

export class Run {
  id = null;
  episode = null;
  live = false;
  source = null; // the row of a results file that this replays: it has moves, and no reasoning
  warnings = []; // how the agent or the building differs from the one that the run began with
  steps = []; // the API's answers. The last may lack `metrics` while its reasoning streams in

  constructor(fields) {
    Object.assign(this, fields);
  }

  static async stored(id) {
    const run = await get(path("runs", id));
    const episode = run.episode && (await get(path("episodes", run.dataset, run.split, run.episode)).catch(() => null));
    const { building, instruction, start, heading, steps, warnings, live, building_state: state } = run;
    return new Run({ id, building, instruction, start, heading, steps, episode, warnings, live, state });
  }

  static ofEpisode(episode) {
    const { building, instruction, start, heading } = episode;
    return new Run({ building, instruction, start, heading, episode });
  }

  static ofAttempt(episode, source, building) {
    let { heading } = episode;
    const steps = source.path.map((viewpoint, step) => {
      const way = source.path.slice(step, step + 2),
        done = way.length === 1;
      if (!done) heading = building.bearing(viewpoint, building.at(way[1]).position);
      const action = { type: done ? "stop" : "move", viewpoint: way.at(-1), path: way, heading };
      const [here, there] = [way[0], way.at(-1)].map((id) => building.at(id).position);
      const metres = Math.hypot(...here.map((value, axis) => value - there[axis]));
      return { step, viewpoint, done, metres, action, candidates: [], metrics: done ? source.metrics : null };
    });
    return Object.assign(Run.ofEpisode(episode), { source, steps });
  }

  get done() {
    return Boolean(this.steps.at(-1)?.done && "metrics" in this.steps.at(-1));
  }

  // Without a step whose reasoning is still on its way.
  get wholeSteps() {
    return this.steps.filter((step) => "metrics" in step);
  }

  get steeredSteps() {
    return this.steps.filter((step) => step.overridden).length;
  }

  // The number of the first step that follows another instruction than the run's own, or Infinity.
  get firstFollowUp() {
    return this.steps.find((step) => step.follow_up)?.step ?? Infinity;
  }

  // A copy that stays as it is while the run goes on.
  snapshot() {
    return new this.constructor({ ...this, steps: this.wholeSteps.map(({ told, ...step }) => step) });
  }

  get lastMoment() {
    return this.steps.length - (this.steps.at(-1)?.action.type === "stop" ? 1 : 0);
  }

  get link() {
    const file = this.source && { ...this.episodeKey, results: this.source.results_id };
    return this.id || file ? `?${new URLSearchParams(file || { run: this.id })}` : null;
  }

  get episodeKey() {
    return this.episode && { dataset: this.episode.dataset, split: this.episode.split, episode: this.episode.id };
  }

  poseAt(moment) {
    return moment ? this.steps[moment - 1].action : { viewpoint: this.start, heading: this.heading };
  }

  pathTo(moment) {
    return [this.start, ...this.steps.slice(0, moment).flatMap((step) => step.action.path.slice(1))];
  }

  // Takes step `number`. A `wish` has `choose`, or a follow-up's `instruction`. At a step that is stored it makes a
  // branch, and the first run stays in the history.
  async take(number, wish, signal, onDecision) {
    const { id, steps, building, instruction, start, heading } = this;
    const origin = this.episodeKey ?? { building, instruction, start, heading };
    const request = id ? { run_id: id, step: number, branch: Boolean(wish) } : origin;
    const onEvent = (name, data) => {
      if (name === "token") this.steps[number].reasoning.text += data.text;
      if (name !== "action") return;
      this.steps = [...steps.slice(0, number), { ...data, reasoning: { text: "" } }];
      onDecision(this.steps[number]);
    };
    try {
      const answer = await send("POST", "step", { ...request, ...wish }, { signal, onEvent });
      this.id = Object.assign(this.steps[number], answer).run_id;
      if (answer.warnings.length) this.warnings = answer.warnings;
    } catch (error) {
      this.steps = steps;
      throw error;
    }
  }

  async attempts() {
    const all = this.episode ? await get(path("episodes", ...Object.values(this.episodeKey), "attempts")) : [];
    const named = all.map((attempt) => ({ ...attempt, id: attempt.results_id ?? attempt.run_id }));
    return named.filter(({ id }) => id !== (this.source?.results_id ?? this.id));
  }

  async isDeleted() {
    if (this.source) return !(await get("results")).some(({ id }) => id === this.source.results_id);
    const isAbsent = (error) => error.status === 404;
    return Boolean(this.id) && get(path("runs", this.id)).then(() => false, isAbsent);
  }
}
