// Labels that do not cover one another, and legend entries that can be told apart.
const LEGEND_CHARACTERS = 18;
const STEP_PX = 3;

// Each label has a wished centre (x, y), a width and a height. In turn, each gets the nearest free centre in the frame.
export function spread(labels, frame, taken = []) {
  const placed = [...taken];
  const isFree = (box) =>
    Math.abs(box.x - frame.width / 2) <= (frame.width - box.width) / 2 &&
    Math.abs(box.y - frame.height / 2) <= (frame.height - box.height) / 2 &&
    !placed.some((other) => overlap(box, other));
  for (const label of labels) {
    let box = label;
    for (let turn = 1; !isFree(box) && STEP_PX * Math.sqrt(turn) < frame.width; turn++) {
      const [radius, angle] = [STEP_PX * Math.sqrt(turn), 2.4 * turn]; // a sunflower's spiral
      box = { ...label, x: label.x + radius * Math.sin(angle), y: label.y + radius * Math.cos(angle) };
    }
    placed.push(box);
  }
  return placed.slice(taken.length);
}

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

// Two names, cut to a legend's width around the first place where they differ.
export function legendNames(first, second = "") {
  if (first === second) return [1, 2].map((number) => `${number}: ${legendNames(first)[0]}`);
  const names = [[...first], [...second]];
  const shared = names[0].findIndex((character, index) => character !== names[1][index]);
  const differsAt = shared < 0 ? names[0].length : shared;
  const from = differsAt < LEGEND_CHARACTERS - 4 ? 0 : differsAt - 8;
  return names.map((name) => {
    const [start, end] = [from, from + LEGEND_CHARACTERS];
    return `${start ? "…" : ""}${name.slice(start, end).join("")}${end < name.length ? "…" : ""}`;
  });
}
