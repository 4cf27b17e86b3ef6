// Text is only ever appended as text, so nothing that a user or a file says becomes markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Shows a message as a sentence, or hides the node if there is none.
export function say(node, message) {
  const text = message ? message.replace(/^[a-z](?=[a-z]*\s)/, (c) => c.toUpperCase()).replace(/([^.…])$/, "$1.") : "";
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

// Fills a node again only if `key` has changed, which keeps the focus and the selection within it.
export function fill(node, key, children) {
  if (node.filledWith !== key) node.replaceChildren(...children());
  node.filledWith = key;
}

export function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    setTimeout(() => (signal.removeEventListener("abort", abort), resolve()), ms);
  });
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const wrap = (angle) => angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
