// All of an episode's scores, and under them those of the path that it is compared with.
import { element, fill } from "./dom.js";

const NAMES = { sr: "SR", spl: "SPL", osr: "OSR", ndtw: "nDTW", sdtw: "SDTW", ne: "NE", tl: "TL", gp: "GP" };
const IN_METRES = ["ne", "tl", "gp"];

// `run` has ended, or is null.
export function writeScores(bar, run, rival) {
  const scores = run?.steps.at(-1).metrics;
  bar.querySelector("button").hidden = !run?.source;
  bar.hidden = !scores && !run?.source;
  const keys = [...new Set([...Object.keys(NAMES), ...Object.keys(scores ?? {})])].filter(
    (key) => key in (scores ?? {}),
  );
  const heading = (key) =>
    element("th", {}, (NAMES[key] ?? key.toUpperCase()) + (IN_METRES.includes(key) ? ", m" : ""));
  const row = (values, properties) => {
    const cell = (key) => element("td", {}, values[key]?.toFixed(IN_METRES.includes(key) ? 1 : 0) ?? "–");
    return element("tr", properties, ...keys.map(cell));
  };
  fill(bar.querySelector("table"), JSON.stringify([scores, rival?.id]), () => [
    element("tr", {}, ...keys.map(heading)),
    row(scores ?? {}, { className: "own" }),
    ...(rival?.metrics ? [row(rival.metrics, { className: "rival", title: rival.name })] : []),
  ]);
}
