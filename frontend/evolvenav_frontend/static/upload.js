// Sends a tour or a leaderboard file straight to the API, and shows how far it has come.
import { announceChange, get, onChange, path, send } from "./api.js";
import { listImported } from "./imported.js";
import { element, say } from "./dom.js";

const RETRY_MS = 2000;
const CANCELLED = {
  tour: "the import was cancelled, and nothing of it is kept",
  results: "the upload was cancelled. A file that had arrived whole may still be scored",
};
const size = (bytes) =>
  bytes >= 2 ** 30 ? `${+(bytes / 2 ** 30).toFixed(2)} GiB` : `${+(bytes / 2 ** 20).toFixed(1)} MiB`;

async function awaitLimits(problem) {
  for (;;) {
    const limits = await get("limits").catch(({ message }) => say(problem, message));
    if (limits) return limits;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

export async function attach(root, trigger) {
  const form = root.querySelector("form"),
    part = (selector) => form.querySelector(selector);
  const chooser = part("[type=file]"),
    isTour = form.dataset.kind === "tour",
    problem = part(".problem");
  const limits = await awaitLimits(problem),
    limit = limits[`${form.dataset.kind}_bytes`];
  part("fieldset").disabled = !limits.may_upload;
  say(
    problem,
    !limits.may_upload && "this server is public, and only its owner may upload. With its key, sign in above",
  );
  part(".limit").textContent = size(limit);

  if (isTour && limits.may_upload) {
    const list = () => listImported(part(".imported"), problem);
    (list(), onChange(list));
  }

  function report(text, done, total) {
    part(".progress span").textContent = text;
    if (total) part("progress").value = done / total;
    else part("progress").removeAttribute("value");
  }

  async function upload(file, signal) {
    if (!file) throw new Error("choose a file first");
    if (file.size > limit) throw new Error(`${file.name} has ${size(file.size)}, and the limit is ${size(limit)}`);
    const name = new URLSearchParams({ name: file.name.slice(-200) });
    const options = {
      signal,
      onUpload: (done, total) =>
        done < total ? report("Uploading", done, total) : report("Waiting for the server to read the file"),
      onEvent: (event, { stage, done, total }) =>
        event === "progress" && report(total ? `${stage}: ${done} of ${total}` : stage, done, total),
    };
    if (!isTour) {
      await send("POST", `results?${name}`, file, options); // its warnings are listed with its scores
      announceChange();
      return trigger("upload");
    }
    const detail = await send("PUT", `${path("buildings", form.building.value)}?${name}`, file, options);
    part(".warnings").replaceChildren(...detail.warnings.map((text) => element("li", {}, `${detail.id}: ${text}.`)));
    announceChange();
    document.dispatchEvent(new CustomEvent("evolvenav:imported", { detail }));
  }

  chooser.onchange = () => {
    const [file] = chooser.files;
    if (!file) return;
    if (!isTour) return form.requestSubmit();
    part(".drop b").textContent = file.name;
    form.building.value = file.name
      .replace(/\.zip$/i, "")
      .replace(/[^A-Za-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 64)
      .toLowerCase();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const controller = new AbortController(),
      work = (on) => ((part("fieldset").disabled = on), (part(".progress").hidden = !on));
    part(".progress button").onclick = () => controller.abort();
    part(".warnings").replaceChildren();
    (say(problem, ""), say(part(".notice"), ""), report("Uploading"), work(true));
    await upload(chooser.files[0], controller.signal).catch(({ message }) =>
      controller.signal.aborted ? say(part(".notice"), CANCELLED[form.dataset.kind]) : say(problem, message),
    );
    if (!isTour) form.reset();
    work(false);
  };
}
