// The buttons of a table that the server has written: other pages, and deleting a row.
import { announceChange, ask } from "./api.js";

export function attach(root, trigger) {
  root.onclick = async ({ target }) => {
    const button = target.closest("button[data-offset]");
    if (!button || (button.dataset.delete && !confirm(`${button.ariaLabel} for good?`))) return;
    if (button.dataset.delete)
      await ask(`api/${button.dataset.delete}`, { method: "DELETE" }).then(announceChange, (e) => alert(e.message));
    trigger("select", { offset: Number(button.dataset.offset) });
  };
  const showLocalTimes = () => {
    for (const time of root.querySelectorAll("time:empty"))
      time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  };
  new MutationObserver(showLocalTimes).observe(root, { childList: true, subtree: true });
  showLocalTimes();
}
