// A run as a figure for a paper: its instruction, a map of each storey that it touches, and what was seen at each step.
import { annotateMap, compass } from "./annotations.js";
import { element } from "./dom.js";
import { agrees, expertWords } from "./expert.js";
import { extent, layout, plotly } from "./frame.js";
import { sceneOf } from "./map.js";
import { focusOf } from "./run.js";
import { FONT, node, widthOf } from "./svg.js";
import { PALETTES, traces } from "./traces.js";
import { summary, words } from "./transcript.js";

const WIDTH = 1400,
  MAP = 440,
  GAP = 20,
  COLUMNS = 3,
  INK = "#0f172a";
const VIEW_WIDTH = (WIDTH - MAP - (COLUMNS + 2) * GAP) / COLUMNS,
  VIEW_HEIGHT = 0.6 * VIEW_WIDTH,
  COLOURS = PALETTES.light;

export async function drawFigure(building, run, rival) {
  const svg = node("svg", { "font-family": FONT, fill: INK });
  svg.append(node("rect", { width: "100%", height: "100%", fill: "white" }));
  let top = write(svg, run.instruction, GAP, GAP, WIDTH - 2 * GAP, 22, "bold");
  const compared = rival ? ` In orange: ${rival.name}.` : "";
  top = write(svg, summary(run) + compared, GAP, top + 4, WIDTH - 2 * GAP, 16) + GAP;
  const height = Math.ceil(
    Math.max(await drawMaps(svg, building, run, rival, top), await drawSteps(svg, building, run, top)),
  );
  for (const [name, value] of Object.entries({ width: WIDTH, height, viewBox: `0 0 ${WIDTH} ${height}` }))
    svg.setAttribute(name, value);
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

export async function asPng(figure) {
  const image = element("img", { src: URL.createObjectURL(figure) });
  await image.decode();
  const scale = Math.min(2, 16_000 / image.height),
    canvas = new OffscreenCanvas(scale * image.width, scale * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

async function drawMaps(svg, building, run, rival, top) {
  const scene = sceneOf({ building, place: run.start, run, moment: run.steps.length, hops: [] }, rival);
  const ids = scene.scope,
    Plotly = await plotly();
  for (const storey of [...new Set(ids.map((id) => building.at(id).storey))].sort((a, b) => b - a)) {
    const title = [
      building.name,
      building.storeys.length > 1 && `storey ${storey + 1}`,
      building.estimated && "estimated layout",
    ];
    top = write(svg, title.filter(Boolean).join(", "), GAP, top, MAP, 15, "bold");
    const frame = {
      ...layout(extent(scene), MAP, MAP, COLOURS),
      font: { family: FONT, size: 11, color: COLOURS.text },
    };
    const drawn = traces({ ...scene, seen: null }, storey, COLOURS, frame).filter(
      ({ name, meta }) => name !== "start" && meta !== "room names",
    );
    for (const goal of drawn.filter(({ name }) => name === "goal")) goal.marker.size = 28; // a number may lie on it
    const entries = drawn.filter(({ name }) => name).length,
      legend = 20 * Math.ceil(entries / 2) + 10,
      size = { width: MAP, height: MAP + legend };
    const below = { ...size, margin: { ...frame.margin, b: legend } };
    below.legend = { ...frame.legend, orientation: "h", yanchor: "top", entrywidth: 0.5, entrywidthmode: "fraction" };
    const url = await Plotly.toImage({ data: drawn, layout: { ...frame, ...below } }, { format: "svg", ...size });
    const map = new DOMParser().parseFromString(await (await fetch(url)).text(), "image/svg+xml").documentElement;
    const group = svg.appendChild(node("g", { transform: `translate(${GAP} ${top})` }));
    group.append(map, ...annotateMap(building, run, storey, frame));
    top += size.height + GAP;
  }
  return top;
}

async function drawSteps(svg, building, run, top) {
  let bottom = top;
  for (const step of run.steps) {
    const column = step.step % COLUMNS,
      x = MAP + 2 * GAP + column * (VIEW_WIDTH + GAP);
    const sight = await building.sight(step.viewpoint),
      { panorama } = sight,
      heading = focusOf(step, sight) ?? step.action.heading;
    if (column === 0) top = bottom;
    if (panorama)
      svg.append(
        node("image", { x, y: top, width: VIEW_WIDTH, height: VIEW_HEIGHT, href: await cutView(panorama, heading) }),
        compass(x, top, heading - run.poseAt(step.step).heading),
      );
    let end = top + (panorama ? VIEW_HEIGHT + 4 : 0);
    if (step.follow_up) end = write(svg, `“${step.follow_up}”`, x, end, VIEW_WIDTH, 15, "bold");
    end = write(svg, `${step.step + 1}. ${words(building, step)}`, x, end, VIEW_WIDTH, 15);
    const expert = !agrees(run, step) && expertWords(building, run, step);
    if (expert) end = write(svg, `${expert}.`, x, end + 2, VIEW_WIDTH, 13, "bold");
    bottom = Math.max(bottom, end + GAP);
  }
  return bottom;
}

// What a level camera with a 90° field sees of the panorama, as a JPEG.
async function cutView(panorama, heading, width = 600, height = 360, wide = 4096) {
  const source = new OffscreenCanvas(wide, wide / 2).getContext("2d", { willReadFrequently: true });
  source.drawImage(await createImageBitmap(panorama), 0, 0, wide, wide / 2);
  const from = new Uint32Array(source.getImageData(0, 0, wide, wide / 2).data.buffer),
    view = new ImageData(width, height);
  new Uint32Array(view.data.buffer).forEach((_, index, pixels) => {
    const right = (2 * (index % width)) / width - 1,
      down = (2 * Math.floor(index / width) - 0.8 * height) / width;
    const turns = (heading + Math.atan(right)) / (2 * Math.PI) + 0.5,
      dip = Math.atan2(down, Math.hypot(1, right));
    pixels[index] =
      from[Math.floor((dip / Math.PI + 0.5) * (wide / 2)) * wide + Math.floor((turns - Math.floor(turns)) * wide)];
  });
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(view, 0, 0);
  return canvas.toDataURL("image/jpeg", 0.9);
}

// Writes wrapped lines, and returns where they end.
function write(svg, text, x, top, width, size, weight = "normal") {
  for (const paragraph of text.replace(/[^\P{Cc}\n]/gu, " ").split("\n")) {
    const lines = [""];
    for (const word of paragraph.match(/\S{1,24}\s*/gu) ?? []) {
      if (lines.at(-1) && widthOf(lines.at(-1) + word.trimEnd(), size, weight) > width) lines.push("");
      lines.push(lines.pop() + word);
    }
    for (const line of lines)
      svg.append(
        node("text", { x, y: (top += 1.3 * size) - 0.3 * size, "font-size": size, "font-weight": weight }, line),
      );
  }
  return top;
}
