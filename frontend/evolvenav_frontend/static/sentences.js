// A sentence of reasoning, with its landmarks and its direction marked.
import { element } from "./dom.js";

const MARKED = /(\[[^\]]*\]?|(?:in front of|to the left of|to the right of|behind|above|below) me)/;

export const marked = (text) => text.split(MARKED).flatMap(highlight);

function highlight(piece, index) {
  if (index % 2 === 0 || piece === "[]") return [piece];
  if (!piece.startsWith("[")) return [element("b", {}, piece)];
  const names = piece
    .replace(/[[\]]/g, "")
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  return names.flatMap((name, index) => [index ? " " : "", element("mark", {}, name)]);
}
