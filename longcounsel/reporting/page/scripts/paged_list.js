// A list of links that loads a page at a time. It is one tab stop, and the arrow keys move within it.
import { createButton, createHtml, setChildrenKeepingFocus } from "report/dom.js";
import { showError } from "report/status.js";

export const PAGE_SIZE = 50;

/**
 * Return the nodes of the page at `offset` of `itemCount` items, between buttons that load its neighbours.
 * `loadPage` returns the links of the page at an offset, and `links` are those from `offset` on.
 */
export function renderPage(links, offset, itemCount, loadPage, directions = [-1, 1]) {
  function createLoadButton(direction, label) {
    const nextOffset = direction > 0 ? offset + links.length : offset - PAGE_SIZE;
    if (!directions.includes(direction) || nextOffset < 0 || nextOffset >= itemCount) return [];
    async function loadNeighbour(button) {
      button.disabled = true;
      try {
        const nextLinks = await loadPage(nextOffset);
        button.parentElement.replaceWith(...renderPage(nextLinks, nextOffset, itemCount, loadPage, [direction]));
        nextLinks.at(direction > 0 ? 0 : -1)?.focus();
      } catch (error) {
        button.disabled = false;
        showError(error);
      }
    }
    return [createHtml("li", {}, createButton({ class: "more", tabindex: -1 }, loadNeighbour, label))];
  }
  links.forEach((link, index) => {
    link.tabIndex = -1;
    link.dataset.index = offset + index;
  });
  return [
    ...createLoadButton(-1, "Show earlier"),
    ...links.map((link) => createHtml("li", {}, link)),
    ...createLoadButton(1, "Show more"),
  ];
}

export class PagedList {
  #element;

  constructor(element) {
    this.#element = element;
    element.addEventListener("focusin", (event) => this.#setTabStop(event.target));
    element.addEventListener("keydown", (event) => this.#moveFocus(event));
  }

  /** Replace the items with `nodes` from `renderPage`. Unless `keepScroll`, scroll to the top. */
  setItems(nodes, keepScroll) {
    const scrollTop = keepScroll ? this.#element.scrollTop : 0;
    setChildrenKeepingFocus(this.#element, nodes);
    this.#element.scrollTop = scrollTop;
  }

  /** Return the offset and the length, in whole pages, of the loaded items. */
  getLoadedRange() {
    const links = this.#element.querySelectorAll("a");
    return [Number(links[0]?.dataset.index ?? 0), Math.max(1, Math.ceil(links.length / PAGE_SIZE)) * PAGE_SIZE];
  }

  /** Mark the first link whose dataset satisfies `isCurrent`, and return it. */
  markCurrent(isCurrent) {
    const controls = this.#listControls();
    const current = controls.find((control) => isCurrent(control.dataset));
    for (const control of controls) control.ariaCurrent = control === current ? "true" : null;
    this.#setTabStop(controls.includes(document.activeElement) ? document.activeElement : current ?? controls[0]);
    return current;
  }

  /** Scroll the list, but not the page, until `link` is visible. */
  revealLink(link) {
    const bounds = this.#element.getBoundingClientRect();
    const { top, bottom } = link.getBoundingClientRect();
    this.#element.scrollTop += top < bounds.top ? top - bounds.top : Math.max(0, bottom - bounds.bottom);
  }

  #listControls() {
    return [...this.#element.querySelectorAll("a, button")];
  }

  #setTabStop(target) {
    for (const control of this.#listControls()) control.tabIndex = control === target ? 0 : -1;
  }

  #moveFocus(event) {
    const controls = this.#listControls();
    const index = controls.indexOf(event.target);
    const target = controls[{ ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: controls.length - 1 }[event.key]];
    if (!target) return;
    event.preventDefault();
    target.focus();
  }
}
