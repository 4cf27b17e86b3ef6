// SVG elements, and the width of their text.
export const FONT = "Helvetica, Arial, sans-serif";

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export function widthOf(text, size, weight = "normal") {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

export function node(tag, attributes, text = "") {
  const made = Object.assign(document.createElementNS("http://www.w3.org/2000/svg", tag), { textContent: text });
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}
