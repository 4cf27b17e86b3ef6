// Plotly itself, and which part of a building a plot shows.
let loading;
export function plotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const onerror = () => ((loading = null), reject(new Error("the map cannot be loaded")));
    const script = { src: "viewer/plotly.js", onload: () => resolve(window.Plotly), onerror };
    document.head.append(Object.assign(document.createElement("script"), script));
  }));
}

const wholes = new WeakMap(); // by a building's list of viewpoints, its corners

// The whole of a house. Of a large building, the part that holds the scene. In both, the goal's circle is whole.
export function extent({ building, scope, episode }) {
  const position = (id) => building.at(id).position,
    circles = episode?.destinations.length
      ? corners(episode.destinations.map(position), episode.success_radius + 0.2)
      : [];
  if (!wholes.has(building.viewpoints)) {
    const outlines = building.plan.flatMap((shape) => shape.outline),
      everything = [...outlines, ...building.viewpoints.map((viewpoint) => viewpoint.position)];
    wholes.set(building.viewpoints, corners(everything, outlines.length ? 0.6 : 2.5));
  }
  const whole = wholes.get(building.viewpoints),
    isHouse = ranges(whole).every(([low, high]) => high - low < 32);
  return ranges([...(isHouse ? whole : corners(scope.map(position), 7)), ...circles]);
}

const ranges = (points) =>
  [0, 1].map((axis) =>
    [Math.min, Math.max].map((pick) => points.map((point) => point[axis]).reduce((a, b) => pick(a, b))),
  );

function corners(points, margin) {
  const [[west, east], [south, north]] = ranges(points);
  return [
    [west - margin, south - margin],
    [east + margin, north + margin],
  ];
}

// Where a position in metres lies in a plot with this layout.
export function pixelOf({ width, height, xaxis, yaxis }, [x, y]) {
  const [[west, east], [south, north]] = [xaxis.range, yaxis.range];
  return { x: ((x - west) / (east - west)) * width, y: ((north - y) / (north - south)) * height };
}

// The box is fitted into `width` by `height` pixels, at one scale on both axes. The legend has the left `gutter`.
export function layout(box, width, height, colours, gutter = 0) {
  const [spanX, spanY] = box.map(([low, high]) => high - low),
    [x, y] = box.map(([low, high]) => (low + high) / 2);
  const scale = Math.max(spanX / (width - gutter), spanY / height); // metres per pixel
  const shift = Math.max(0, gutter - (width - spanX / scale) / 2);
  const axis = (centre, pixels) => ({
    visible: false,
    range: [centre - (pixels * scale) / 2, centre + (pixels * scale) / 2],
  });
  return {
    width,
    height,
    margin: { l: 0, r: 0, t: 0, b: 0, autoexpand: false },
    xaxis: axis(x - shift * scale, width),
    yaxis: axis(y, height),
    paper_bgcolor: colours.paper,
    plot_bgcolor: colours.paper,
    font: { color: colours.text, size: 10, family: "system-ui, Helvetica, Arial, sans-serif" },
    showlegend: true,
    legend: {
      x: 0,
      y: 0,
      traceorder: "reversed",
      bgcolor: `${colours.paper}b0`,
      itemclick: false,
      itemdoubleclick: false,
    },
    hovermode: false,
  };
}
