// The keyboard's way to the map's dots: one button, which the arrow keys move from dot to dot.
const DIRECTIONS = { ArrowUp: [0, 1], ArrowDown: [0, -1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

export class MapCursor {
  #map = null;
  #viewpoint = null;

  // `onMove` is given the position in metres that the cursor has moved to.
  constructor(button, onPick, onMove) {
    this.button = button;
    button.onclick = () => onPick(this.#viewpoint);
    button.onkeydown = (event) => {
      if (!(event.key in DIRECTIONS) || event.altKey) return;
      event.preventDefault();
      this.#viewpoint = this.#next(DIRECTIONS[event.key]) ?? this.#viewpoint;
      this.#place();
      onMove(this.#map.building.at(this.#viewpoint).position);
    };
  }

  // `map` has the building, the `viewpoints` that are shown, the visitor's `place`, and `pixel` for a position.
  show(map) {
    const kept = document.activeElement === this.button && map.building === this.#map?.building;
    this.#viewpoint = [kept && this.#viewpoint, map.place, map.viewpoints[0]].find((id) => map.viewpoints.includes(id));
    this.#map = map;
    this.button.hidden = !this.#viewpoint;
    if (this.#viewpoint) this.#place();
  }

  #place() {
    const { building, pixel } = this.#map;
    const { x, y } = pixel(building.at(this.#viewpoint).position);
    Object.assign(this.button.style, { left: `${x}px`, top: `${y}px` });
    this.button.value = this.#viewpoint;
    this.button.firstChild.textContent = building.nameOf(this.#viewpoint);
    this.button.ariaLabel = `On the map: ${building.nameOf(this.#viewpoint)}. Arrow keys move to another dot`;
  }

  // The nearest dot within 45° of a direction. With distance measured along that direction, every dot can be reached.
  #next([east, north]) {
    const { building, viewpoints } = this.#map;
    const [x, y] = building.at(this.#viewpoint).position;
    const offset = (id) => {
      const [dx, dy] = [building.at(id).position[0] - x, building.at(id).position[1] - y];
      return { id, along: dx * east + dy * north, across: Math.abs(dx * north - dy * east) };
    };
    const ahead = viewpoints.map(offset).filter(({ along, across }) => along > 0 && across <= along);
    return ahead.sort((a, b) => a.along - b.along || a.across - b.across)[0]?.id;
  }
}
