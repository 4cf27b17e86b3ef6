// One storey of the map as Plotly traces, for the page and for export.
import { percent } from "./dom.js";
import { legendNames } from "./labels.js";

const SHARED = { goal: "#10b981", rival: "#f97316", seen: "#f59e0b", window: "#7dd3fc", wrong: "#ef4444" };
export const PALETTES = {
  light: {
    ...SHARED,
    agent: "#4f46e5",
    paper: "#ffffff",
    room: "#f1f5f9",
    furniture: "#dde3ec",
    stairs: "#cbd5e1",
    wall: "#475569",
    graph: "#94a3b8",
    text: "#475569",
  },
  dark: {
    ...SHARED,
    agent: "#818cf8",
    paper: "#0f172a",
    room: "#1e293b",
    furniture: "#2f3d52",
    stairs: "#475569",
    wall: "#94a3b8",
    graph: "#64748b",
    text: "#cbd5e1",
  },
};
const MAX_DOTS = 400;

const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"); // Plotly reads some tags

export function points(positions, style) {
  const [x, y] = [0, 1].map((axis) => positions.map((position) => position[axis]));
  return { x, y, mode: "markers", hoverinfo: "skip", showlegend: "name" in style, ...style };
}

const lines = (strokes, style) =>
  points(
    strokes.flatMap((line) => [...line, [null, null]]),
    { mode: "lines", ...style },
  );
const filled = (outlines, fillcolor, style = {}) =>
  lines(outlines, { fill: "toself", fillcolor, line: { width: 0 }, ...style });

// `scene` comes from `sceneOf`, in map.js, and `view` is the plot's layout.
export function traces(scene, storey, colours, view) {
  const { building, path, episode, rival, decision } = scene;
  const here = (id) => building.at(id).storey === storey,
    position = (id) => building.at(id).position;
  const dots = (ids, style) => points(ids.filter(here).map(position), style);
  const route = (ids, name, line) => {
    const edges = ids
      .slice(1)
      .map((id, index) => [ids[index], id])
      .filter((edge) => edge.some(here));
    return lines(
      edges.map((edge) => edge.map(position)),
      { name: asText(name), line },
    );
  };
  const [ownName, rivalName] = legendNames(scene.name ?? "path", rival?.name);
  const ring = (color, size) => ({ color: colours.paper, size, line: { color, width: 2 } });
  const { goals = [], destinations = [], success_radius: radius } = episode || {};
  const likely = decision?.candidates.filter((c) => Math.abs(c.probability - 0.5) < 0.48 && here(c.viewpoint)); // in doubt
  return [
    ...plan(building, storey, colours),
    ...graph(building, storey, scene.place, colours, view),
    radius &&
      filled(
        destinations.filter(here).map((id) => circle(position(id), radius)),
        `${colours.goal}${destinations.length > 1 ? "14" : "26"}`,
        { name: `${radius} m from the goal` },
      ),
    rival && route(rival.path, rivalName, { color: colours.rival, width: 8 }),
    rival && dots(rival.path.slice(-1), { marker: { color: colours.rival, size: 12, symbol: "square" } }),
    goals.length && route(episode.path, "reference", { color: colours.goal, width: 5.5, dash: "3px,3px" }),
    path && route(path, ownName, { color: colours.agent, width: 3 }),
    path && dots(path.slice(0, 1), { name: "start", marker: ring(colours.agent, 9) }),
    scene.seen && dots(scene.seen, { name: "seen, not visited", marker: ring(colours.seen, 7) }),
    scene.wrong &&
      dots([scene.wrong], {
        name: "first wrong move",
        marker: { color: colours.wrong, size: 20, symbol: "circle-open", line: { width: 2.5 } },
      }),
    dots(goals, {
      name: "goal",
      marker: { color: colours.goal, size: 14, symbol: "star", line: { color: colours.paper, width: 1 } },
    }),
    likely &&
      dots(
        likely.map((c) => c.viewpoint),
        {
          mode: "text",
          text: likely.map((c) => percent(c.probability)),
          textposition: "top center",
          textfont: {
            color: colours.agent,
            size: 11,
            weight: 700,
            shadow: `0 0 3px ${colours.paper}, 0 0 3px ${colours.paper}`,
          },
        },
      ),
  ].filter((trace) => trace?.x?.length);
}

export function rooms(building, storey) {
  const centre = (outline) =>
    [0, 1].map((axis) => outline.reduce((sum, point) => sum + point[axis], 0) / outline.length);
  const shapes = building.shapesOf(storey).filter(({ kind }) => kind === "room");
  return shapes.map(({ label, outline }) => ({ label, centre: centre(outline) }));
}

function plan(building, storey, colours) {
  const of = (kind) => building.shapesOf(storey).filter((shape) => shape.kind === kind),
    named = rooms(building, storey);
  const text = named.map(({ label }) => asText(label)),
    labels = { meta: "room names", mode: "text", text, textposition: "bottom center" };
  return [
    ...["room", "furniture", "stairs", "wall", "window"].map((kind) =>
      filled(
        of(kind).map(({ outline }) => [...outline, outline[0]]),
        colours[kind],
      ),
    ),
    points(
      named.map(({ centre }) => centre),
      labels,
    ),
  ];
}

// Only what lies in the view or within half a view of it. Of very many viewpoints, the nearest to the agent get a dot.
function graph(building, storey, place, colours, { xaxis, yaxis }) {
  const within = (value, [low, high]) => Math.abs(value - (low + high) / 2) <= high - low,
    isDrawn = ({ position: [x, y], storey: its }) => within(x, xaxis.range) && within(y, yaxis.range) && its === storey;
  const viewpoints = building.viewpoints.filter(isDrawn),
    [x, y] = building.at(place).position;
  const edges = viewpoints.flatMap(({ id, position, neighbors }) =>
    neighbors
      .map((other) => building.at(other))
      .filter((other) => !isDrawn(other) || other.id < id)
      .map((other) => [position, other.position]),
  );
  const away = (position) => Math.hypot(position[0] - x, position[1] - y);
  const near = viewpoints
    .map(({ position }) => position)
    .sort((a, b) => away(a) - away(b))
    .slice(0, MAX_DOTS);
  return [
    lines(edges, { line: { color: `${colours.graph}70`, width: 1 } }),
    points(near, { marker: { color: colours.graph, size: 5 } }),
  ];
}

function circle([x, y], radius) {
  const angles = Array.from({ length: 49 }, (_, step) => (step * Math.PI) / 24);
  return angles.map((angle) => [x + radius * Math.sin(angle), y + radius * Math.cos(angle)]);
}
