// A building, and what has been fetched of its viewpoints.
import { ask, get, path } from "./api.js";
import { roomAt } from "./places.js";

const KEPT_PANORAMAS = 40;

export class Building {
  #sights = new Map();
  version = 0;

  // A live run's building has that run's id.
  static load(id, live = false) {
    const address = live ? path("runs", id, "building") : path("buildings", id);
    return Object.assign(new Building(), { address, live }).reload();
  }

  async reload() {
    Object.assign(this, await get(this.address), { version: this.version + 1 });
    this.byId = new Map(this.viewpoints.map((viewpoint) => [viewpoint.id, viewpoint]));
    this.storeys.forEach(({ viewpoints }, storey) => viewpoints.forEach((id) => (this.at(id).storey = storey)));
    this.#sights.clear();
    return this;
  }

  at(id) {
    if (!this.byId.has(id)) throw new Error(`building ${this.id} has no viewpoint ${id} any more`);
    return this.byId.get(id);
  }

  nameOf(id) {
    return this.at(id).name || this.roomOf(id) || id.slice(0, 12);
  }

  roomOf(id) {
    const viewpoint = this.at(id);
    return (viewpoint.room ??= roomAt(this.shapesOf(viewpoint.storey), viewpoint.position));
  }

  shapesOf(storey) {
    return this.plan.filter((shape) => shape.floor_m === this.storeys[storey].floor && shape.outline.length);
  }

  // Such as "to the kitchen", or "within the kitchen".
  wayTo(from, to) {
    const room = !this.at(to).name && this.roomOf(to);
    if (!room) return `to ${this.nameOf(to)}`;
    return `${room !== this.roomOf(from) ? "to" : room === "stairs" ? "along" : "within"} the ${room}`;
  }

  // Where a neighbour lies in the panorama.
  headingTo(from, to) {
    return this.at(from).headings_rad[to] ?? this.bearing(from, this.at(to).position);
  }

  // A viewpoint's links and captions, and its panorama as a blob, or else why there is none.
  sight(id) {
    const sight = this.#sights.get(id) ?? this.#fetchSight(id);
    this.#sights.delete(id);
    this.#sights.set(id, sight);
    if (this.#sights.size > KEPT_PANORAMAS) this.#sights.delete(this.#sights.keys().next().value);
    sight.catch(() => this.#sights.delete(id));
    return sight;
  }

  async #fetchSight(id) {
    const address = `${this.address}/${path("viewpoints", id)}`,
      file = this.live ? `api/${address}/panorama` : `viewer/panoramas/${path(this.id, id)}`;
    const image = async () => ({ panorama: await (await ask(file)).blob() });
    const lack = ({ message }) => (this.#sights.delete(id), { lack: message });
    const [place, picture] = await Promise.all([
      get(address),
      this.has_panoramas ? image().catch(lack) : { lack: "this building's data holds no images" },
    ]);
    return { ...place, ...picture };
  }

  // The bearing on the map. In a tour, a link's heading in the panorama may differ from it.
  bearing(from, [x, y]) {
    return Math.atan2(x - this.at(from).position[0], y - this.at(from).position[1]);
  }
}
