// What a figure draws over its maps and pictures: step numbers, room names and headings.
import { wrap } from "./dom.js";
import { pixelOf } from "./frame.js";
import { spread } from "./labels.js";
import { node, widthOf } from "./svg.js";
import { PALETTES, rooms } from "./traces.js";

const COLOURS = PALETTES.light;
const BADGE_PX = 15;
const degrees = (radians) => (radians * 180) / Math.PI;

// Each number has a tip that points the way the agent faced.
export function annotateMap(building, run, storey, frame) {
  const at = (position, text, width, height) => ({ ...pixelOf(frame, position), text, width, height });
  const steps = run.steps.filter((step) => building.at(step.viewpoint).storey === storey);
  const numbers = steps.map((step) => at(building.at(step.viewpoint).position, step.step + 1, 19, 19));
  const names = rooms(building, storey)
    .map(({ label, centre }) => at(centre, label, widthOf(label, 11) + 4, 14))
    .filter(({ x, y }) => x > 0 && x < frame.width && y > 0 && y < frame.height);
  const badges = spread(numbers, frame);
  const leader = ({ x, y }, index) =>
    node("line", { x1: x, y1: y, x2: numbers[index].x, y2: numbers[index].y, stroke: COLOURS.agent });
  const write = ({ x, y, text }, style) => node("text", { x, y: y + 3.6, "text-anchor": "middle", ...style }, text);
  const halo = { stroke: COLOURS.room, "stroke-width": 3, "paint-order": "stroke" };
  return [
    ...badges.map(leader),
    ...spread(names, frame, badges).map((name) =>
      write(name, { class: "label", "font-size": 11, fill: COLOURS.text, ...halo }),
    ),
    ...badges.flatMap(({ x, y }, index) => {
      const transform = `translate(${x} ${y}) rotate(${degrees(run.poseAt(steps[index].step).heading)})`;
      return [
        node("path", { d: "M-5.5 -5 0 -13 5.5 -5z", transform, fill: COLOURS.agent }),
        node("circle", { cx: x, cy: y, r: BADGE_PX / 2, fill: COLOURS.agent }),
      ];
    }),
    ...badges.map((badge) => write(badge, { class: "label", "font-size": 10, fill: "white" })),
  ];
}

// For a picture's corner. The arrow is the way that the agent faced, and the wedge is what the picture shows.
export function compass(x, y, turn) {
  const angle = Math.round(degrees(wrap(turn)));
  const text = Math.abs(angle) < 5 ? "Straight ahead" : `Turned ${Math.abs(angle)}° ${angle > 0 ? "right" : "left"}`;
  const group = node("g", { class: "compass", transform: `translate(${x + 20} ${y + 20})` });
  group.append(
    node("rect", { x: -15, y: -15, width: widthOf(text, 12) + 44, height: 30, rx: 15, fill: "white", opacity: 0.9 }),
    node("path", { d: "M0 0-9-9A12.7 12.7 0 0 1 9-9z", transform: `rotate(${angle})`, fill: "#a5b4fc" }),
    node("path", { d: "M0-7 4.5 5 0 2.5-4.5 5z", fill: COLOURS.agent }),
    node("text", { x: 18, y: 4, "font-size": 12 }, text),
  );
  return group;
}
