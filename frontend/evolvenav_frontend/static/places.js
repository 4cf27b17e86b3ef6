// What to call a viewpoint, and a turn.
import { wrap } from "./dom.js";

const DOORWAY_M = 0.5; // a viewpoint this near a room's outline, and in no room, stands in its doorway

// The label of the plan's room or stairs at a position. Undefined if the plan has none there.
export function roomAt(shapes, position) {
  const holds = (kind) => shapes.find((shape) => shape.kind === kind && contains(shape.outline, position));
  if (holds("stairs")) return "stairs";
  const isBeside = (shape) => shape.kind === "room" && distanceTo(shape.outline, position) < DOORWAY_M;
  return holds("room")?.label || (shapes.some(isBeside) ? "doorway" : undefined);
}

export function turnInWords(from, to) {
  const degrees = (wrap(to - from) * 180) / Math.PI;
  if (Math.abs(degrees) <= 45) return "ahead";
  if (Math.abs(degrees) >= 135) return "back";
  return degrees > 0 ? "right" : "left";
}

const edges = (outline) => outline.map((point, index) => [outline.at(index - 1), point]);

function contains(outline, [x, y]) {
  const crosses = ([[x0, y0], [x1, y1]]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  return edges(outline).filter(crosses).length % 2 === 1;
}

function distanceTo(outline, [x, y]) {
  const toEdge = ([[x0, y0], [x1, y1]]) => {
    const [dx, dy] = [x1 - x0, y1 - y0];
    const along = Math.min(Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0, 0), 1);
    return Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
  };
  return Math.min(...edges(outline).map(toEdge));
}
