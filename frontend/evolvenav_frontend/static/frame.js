// Plotly itself, and which part of a building a plot shows.
let loading;
export function plotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const onerror = () => ((loading = null), reject(new Error("the map cannot be loaded")));
    const script = { src: "viewer/plotly.js", onload: () => resolve(window.Plotly), onerror };
    document.head.append(Object.assign(document.createElement("script"), script));
  }));
}

// The whole of a house. Of a large building, the part that holds `ids`.
export function extent(building, ids) {
  const box = (positions, margin) =>
    [0, 1].map((axis) => {
      const values = positions.map((position) => position[axis]).sort((a, b) => a - b);
      return [values[0] - margin, values.at(-1) + margin];
    });
  const outlines = building.plan.flatMap((shape) => shape.outline);
  const whole = box([...outlines, ...building.viewpoints.map(({ position }) => position)], outlines.length ? 0.6 : 2.5);
  return whole.every(([low, high]) => high - low < 32)
    ? whole
    : box(
        ids.map((id) => building.at(id).position),
        7,
      );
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
