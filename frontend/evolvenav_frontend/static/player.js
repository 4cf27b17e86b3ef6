// What the visitor is looking at, and how a run unfolds. The agent is much quicker than the pace that is kept here.
import { announceChange, get, path } from "./api.js";
import { Building } from "./building.js";
import { sleep } from "./dom.js";
import { LiveRun } from "./live.js";
import { focusOf, Run } from "./run.js";

const TICK_MS = 30,
  CHARACTERS_PER_TICK = 3,
  READING_MS = 450,
  ARRIVAL_MS = 550,
  POLL_MS = 1000;

export class Player {
  building = null;
  place = null;
  run = null;
  record = null; // a run that can only be read, since its building is gone or lacks its viewpoints
  moment = 0;
  hops = []; // the viewpoints passed so far in the move that is under way
  away = false; // the visitor has left the run's path, to choose the next start
  reopened = false; // the visitor wants to go on from where the run stopped
  rivalId = null; // of the run or the results file to compare with
  moving = false;
  playing = false;
  busy = false;
  problem = "";
  #controller = null;
  #latest = Promise.resolve();

  constructor(viewer, render) {
    Object.assign(this, { viewer, render });
  }

  get decision() {
    return this.hops.length || this.away ? undefined : this.run?.steps[this.moment];
  }

  get atEnd() {
    return Boolean((this.run?.done || this.run?.live) && this.moment === this.run.lastMoment);
  }

  // A file's path and a live run can only be watched.
  get isDriving() {
    return Boolean(this.run && !this.run.source && !this.run.live);
  }

  get canFollowUp() {
    return this.isDriving && this.run.done && !this.away;
  }

  get canTakeOver() {
    const standing = !this.moving && !this.hops.length && !this.away;
    return standing && this.isDriving && (!this.atEnd || this.reopened);
  }

  get canReopen() {
    return Boolean(this.atEnd && this.decision && this.isDriving && !this.reopened);
  }

  reopen() {
    this.reopened = this.canReopen;
    this.render();
  }

  // Whatever the visitor asks for ends what they asked for before. If that has changed one of the `premises`, which
  // name the state that they saw, the request has lost its meaning.
  act(work, ...premises) {
    this.#controller?.abort();
    const { signal } = (this.#controller = new AbortController()),
      seen = { ...this };
    return (this.#latest = this.#latest.then(async () => {
      if (signal.aborted || premises.some((name) => this[name] !== seen[name])) return;
      Object.assign(this, { busy: true, problem: "" });
      try {
        await work(signal);
        const runWasPressed = this.playing && this.run && !this.atEnd && !signal.aborted;
        if (runWasPressed) await this.#play(signal);
      } catch (error) {
        if (!signal.aborted) this.problem = error.message;
      }
      Object.assign(this, { busy: false, playing: false, moving: false });
      this.render();
    }));
  }

  open(query) {
    return this.act(async (signal) => {
      const { run, dataset, split, episode, results, building, with: rivalId } = Object.fromEntries(query);
      try {
        if (run) return await this.#showStored(await Run.stored(run), rivalId);
        if (!episode) return await this.#enter(building);
        await this.#show(await this.#episodeRun(path("episodes", dataset, split, episode), results), 0, { rivalId });
      } catch (error) {
        if (!this.building) await this.#enter();
        throw error;
      }
      await this.#play(signal);
    });
  }

  // `onTaken` is called once the server has accepted the instruction.
  follow(instruction, onTaken) {
    return this.act(async (signal) => {
      const { run, moment, hops, away, rivalId } = this,
        start = { start: this.place, heading: this.viewer.heading };
      await this.#show(new Run({ building: this.building.id, instruction, ...start }), 0, { rivalId: null });
      this.playing = true;
      await this.#decide(signal).catch((error) => {
        if (!this.run.steps.length) Object.assign(this, { run, moment, hops, away, rivalId });
        throw error;
      });
      onTaken();
      await this.#goOn(signal);
    });
  }

  // Goes on from the run's end.
  followUp(instruction, onTaken) {
    return this.act(async (signal) => {
      await this.#show(this.run, Infinity);
      Object.assign(this, { moment: this.run.steps.length, playing: true });
      await this.#decide(signal, { instruction }).finally(() => {
        this.moment = Math.min(this.moment, this.run.lastMoment);
      });
      onTaken();
      await this.#goOn(signal);
    }, "run");
  }

  toggle() {
    if (this.busy) return void ((this.playing = !this.playing), this.render());
    this.act(async (signal) => {
      if (this.atEnd || this.hops.length || this.away) await this.#show(this.run, this.atEnd ? 0 : this.moment);
      await this.#play(signal);
    }, "run");
  }

  step() {
    if (this.playing) return this.toggle();
    this.act(async (signal) => {
      if (this.away) await this.#show(this.run, this.moment);
      else if (this.decision && !this.atEnd) await this.#move(signal);
      else if (this.hops.length) await this.#show(this.run, this.moment + 1);
      await this.#decide(signal);
    }, "run");
  }

  seek(moment) {
    return this.act(() => this.#show(this.run, moment), "run");
  }

  // Before a run's end, a candidate takes it over. Any other viewpoint is where the next run starts.
  // In a live run, a viewpoint stands for the last step that was taken there.
  pick(viewpoint) {
    if (this.run?.live) {
      const step = this.run.steps.findLast((step) => step.viewpoint === viewpoint);
      return step && this.seek(step.step);
    }
    const link = this.viewer.sight?.links.find((link) => link.viewpoint === viewpoint);
    const offered = viewpoint === "stop" || link || this.decision?.candidates.some((c) => c.viewpoint === viewpoint);
    const takingOver = offered && this.canTakeOver;
    return this.act(
      async (signal) => {
        if (!takingOver)
          return this.#stand(this.building, viewpoint, link?.heading ?? this.viewer.heading, { away: true });
        const agreed = this.decision?.action.viewpoint === viewpoint;
        if (!agreed) await this.#decide(signal, { choose: viewpoint });
        this.reopened = false;
        if (!this.atEnd) await this.#move(signal);
      },
      "building",
      "run",
      "place",
    );
  }

  // Leaves a run that has been deleted, and a building that has been removed.
  async dropDeleted() {
    const { run, building } = this,
      [isDeleted, entries] = await Promise.all([run?.isDeleted(), get("buildings")]),
      isListed = entries.some(({ id }) => id === building?.id);
    if (!building || run !== this.run || building !== this.building) return;
    if (run ? isDeleted : !isListed) await this.act(() => this.#enter(isListed ? building.id : undefined));
    else if (run && !isListed && !run.live) await this.open(new URLSearchParams(run.link ?? ""));
  }

  // For as long as a live run is shown. A visitor who is at its newest step is taken along.
  async #watch(run) {
    while (run === this.run) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      if (document.hidden) continue;
      const known = run.lastMoment;
      await run.catchUp().catch(({ status }) => status === 404 && announceChange()); // else the server may return
      if (run !== this.run || run.lastMoment === known) continue;
      if (this.moment === known && !this.busy) this.act((signal) => this.#play(signal), "run");
      else this.render();
    }
  }

  async #showStored(run, rivalId) {
    if (run.live) {
      await this.#show(await LiveRun.of(run), Infinity, { rivalId: null });
      return void this.#watch(this.run);
    }
    const building = run.state !== "gone" && (await this.#building(run.building)),
      offered = run.steps.flatMap((step) => step.candidates.map(({ viewpoint }) => viewpoint));
    if (building && [...run.pathTo(Infinity), ...offered].every((id) => building.byId.has(id)))
      return this.#show(run, Infinity, { rivalId });
    await this.#enter();
    this.record = Object.assign(run, { episode: null });
  }

  async #episodeRun(target, results) {
    const episode = await get(target);
    if (!results) return Run.ofEpisode(episode);
    const attempt = (await get(`${target}/attempts`)).find((attempt) => attempt.results_id === results);
    if (!attempt) throw new Error("that results file has been deleted, or lacks this episode");
    return Run.ofAttempt(episode, attempt, await this.#building(episode.building));
  }

  async #building(id) {
    return this.building?.id === id ? this.building : Building.load(id);
  }

  async #enter(id) {
    const building = await this.#building(id ?? (await get("buildings"))[0].id);
    await this.#stand(building, building.start, building.heading, { run: null, rivalId: null });
  }

  async #show(run, wanted, changes) {
    const moment = Math.min(wanted, run.lastMoment),
      { viewpoint, heading } = run.poseAt(moment);
    const building = run.map ?? (await this.#building(run.building)),
      ahead = focusOf(run.steps[moment], await building.sight(viewpoint));
    await this.#stand(building, viewpoint, ahead ?? heading, { run, moment, ...changes });
  }

  async #stand(building, place, heading, changes) {
    await this.viewer.show(building, place, heading);
    Object.assign(this, { building, place, hops: [], record: null, away: false, reopened: false }, changes);
    this.render();
  }

  async #play(signal) {
    this.playing = true;
    await this.#decide(signal);
    await this.#goOn(signal);
  }

  async #goOn(signal) {
    for (; this.playing && !this.atEnd; await this.#decide(signal)) await this.#move(signal);
  }

  // Turns to the chosen way while the reasoning is written out.
  async #decide(signal, wish) {
    this.render();
    if (wish || !(this.decision || this.run.done)) {
      let telling,
        taken = false;
      const onDecision = (step) => (telling = this.#tell(step, () => taken, signal)).catch(() => {});
      await this.run.take(this.moment, wish, signal, onDecision).finally(() => (taken = true));
      if (this.decision.action.type === "stop") this.#face(this.decision); // only now are its landmarks known
      await telling;
    } else await sleep(this.#face(this.decision), signal);
    if (this.playing && !this.atEnd && !this.run.source) await sleep(READING_MS, signal);
  }

  async #tell(step, isWhole, signal) {
    this.#face(step);
    try {
      for (step.told = 0; !isWhole() || (step.told < step.reasoning.text.length && !step.overridden);) {
        step.told = Math.min(step.told + CHARACTERS_PER_TICK, step.reasoning.text.length);
        this.render();
        await sleep(TICK_MS, signal);
      }
    } finally {
      delete step.told;
      this.render();
    }
  }

  #face(step) {
    const heading = focusOf(step, this.viewer.sight);
    return heading === undefined ? 0 : this.viewer.turn(heading);
  }

  #faceNext(viewpoint) {
    const link = this.viewer.sight.links.find((link) => link.viewpoint === viewpoint);
    return link ? this.viewer.turn(link.heading) : 0;
  }

  async #move(signal) {
    const way = this.decision.action.path.slice(1);
    if (this.run.live || !way.length) return this.#show(this.run, this.moment + 1); // or from a stop to its follow-up
    this.moving = true;
    for (const [hop, viewpoint] of way.entries()) {
      await sleep(Math.max(this.#faceNext(viewpoint) - 250, 0), signal);
      const progress = hop + 1 < way.length ? { hops: way.slice(0, hop + 1) } : { moment: this.moment + 1 };
      const link = this.viewer.sight.links.find((link) => link.viewpoint === viewpoint);
      await this.#stand(this.building, viewpoint, link?.heading ?? this.viewer.heading, progress);
      if (!this.hops.length) this.moving = false;
      this.render();
      await sleep(ARRIVAL_MS, signal);
    }
  }
}
