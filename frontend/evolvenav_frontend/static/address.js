// The browser's address and its history. The query names what Walk shows, and the fragment names another tab.
const tabs = () => [...document.querySelectorAll("[role=tab]")];
const nameOf = (tab) => tab.textContent.trim().toLowerCase();
const fragmentOf = (name) => (name === "walk" ? "" : `#${name}`);

export class Address {
  #link = null;

  // `onOpen` is given the query that Back or Forward has led to.
  constructor(onOpen) {
    document.addEventListener("click", ({ target }) => {
      const tab = target.closest?.("[role=tab]");
      if (tab && fragmentOf(nameOf(tab)) !== location.hash) this.#push(fragmentOf(nameOf(tab)));
    });
    addEventListener("popstate", () => {
      this.#showTab();
      if (location.search !== this.#link) onOpen(new URLSearchParams(location.search));
    });
    this.#showTab();
  }

  // Call it before Walk shows something else, so that Back returns to what is there now.
  advance() {
    this.#push("");
    this.#showTab();
  }

  show(link) {
    if (link !== this.#link) history.replaceState(null, "", link + location.hash);
    this.#link = link;
  }

  #push(fragment) {
    history.pushState(null, "", location.pathname + location.search + fragment);
  }

  #showTab() {
    const tab = tabs().find((tab) => fragmentOf(nameOf(tab)) === location.hash);
    if (tab && tab.ariaSelected !== "true") tab.click();
  }
}
