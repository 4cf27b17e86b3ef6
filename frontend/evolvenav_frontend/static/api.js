// The API, through the page's own server.
const ABSENT = "the server cannot be reached";

export const path = (...parts) => parts.map(encodeURIComponent).join("/");

export async function ask(target, options) {
  const response = await fetch(target, options).catch(() => Promise.reject(new Error(ABSENT)));
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

export const get = async (target) => (await ask(`api/${target}`)).json();

export const announceChange = () => document.dispatchEvent(new Event("evolvenav:changed"));

// After an upload or a deletion, and when the visitor returns from a window in which there may have been one.
export function onChange(listener) {
  document.addEventListener("evolvenav:changed", listener);
  addEventListener("focus", listener);
}

// Sends JSON or a file, and resolves to the answer, or to a stream's last event. Only XHR tells an upload's progress.
export function send(method, target, body, { signal, onEvent, onUpload }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest(),
      isFile = body instanceof Blob,
      abort = () => request.abort();
    let handled = 0,
      last;
    const readEvents = () => {
      for (const block of request.responseText.split("\n\n").slice(handled, -1)) {
        const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
        handled += 1;
        if (name) onEvent?.(...(last = [name, JSON.parse(data)]));
      }
    };
    request.open(method, `api/${target}`);
    request.setRequestHeader("Accept", "text/event-stream");
    request.setRequestHeader("Content-Type", isFile ? "application/octet-stream" : "application/json");
    request.upload.onprogress = (event) => onUpload?.(event.loaded, event.total);
    request.onprogress = readEvents;
    request.onloadend = () => {
      signal.removeEventListener("abort", abort);
      if (request.status !== 200) return reject(refusal(request.status, request.responseText));
      readEvents();
      const [name, data] = last ?? ["whole", JSON.parse(request.responseText)];
      if (["whole", "step", "building"].includes(name)) resolve(data);
      else reject(new Error(data.detail ?? ABSENT));
    };
    signal.addEventListener("abort", abort);
    request.send(isFile ? body : JSON.stringify(body));
  });
}

function refusal(status, text) {
  const message = text.startsWith("{") ? JSON.parse(text).detail : status ? `the server answered ${status}` : ABSENT;
  return Object.assign(new Error(message), { status });
}
