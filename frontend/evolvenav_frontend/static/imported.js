// The buildings that have been imported, each of which can be opened or removed.
import { announceChange, ask, get, path } from "./api.js";
import { element, say } from "./dom.js";

export async function listImported(section, problem) {
  const row = ({ id }) => {
    const link = element("a", { href: `?${new URLSearchParams({ building: id })}` }, id);
    link.dataset.open = "";
    const onclick = async () => {
      if (!confirm(`Remove ${id} and its panoramas for good? Its runs stay in the history.`)) return;
      const removal = ask(`api/${path("buildings", id)}`, { method: "DELETE" });
      await removal.then(announceChange, ({ message }) => say(problem, message));
    };
    return element("li", {}, link, element("button", { type: "button", ariaLabel: `Remove ${id}`, onclick }, "Remove"));
  };
  const entries = await get("buildings?imported=true").catch(() => null);
  if (!entries) return;
  section.querySelector("ul").replaceChildren(...entries.map(row));
  section.hidden = !entries.length;
}
