// Keeps the view in the address: `#run=RUN_ID&session=N&turn=N`, with the filters, or the anchor of a section.

export const FILTER_KEYS = ["q", "speaker", "type", "band", "split", "attribute", "error", "show", "order"];
const ROUTE_KEYS = ["release", "run", "session", "turn", "compare", "compare_run", ...FILTER_KEYS];
const BROWSER_ANCHOR = "trajectories";
const SCROLL_SAVE_DELAY_MS = 400;

let onRoute;
let scrollTimer;

/** Return the route in the address: a string for each of `ROUTE_KEYS`, or null if it is the anchor of a section. */
export function getRoute() {
  const fragment = location.hash.slice(1);
  if (!fragment.includes("=") && fragment !== BROWSER_ANCHOR) return null;
  const parameters = new URLSearchParams(fragment);
  return Object.fromEntries(ROUTE_KEYS.map((key) => [key, parameters.get(key) ?? ""]));
}

/** Return the fragment of the current route with `changes`. An empty value removes its key. */
export function buildLink(changes) {
  const route = { ...getRoute(), ...changes };
  const entries = ROUTE_KEYS.filter((key) => route[key]).map((key) => [key, route[key]]);
  return `#${new URLSearchParams(entries).toString() || BROWSER_ANCHOR}`;
}

/** Return the link to `run`, at its first session unless `session` and `turn` are given. */
export const buildRunLink = (run, session = 1, turn = "") => buildLink({ run, session, turn, compare_run: "" });

/** Change the address to `link` without rendering, and without a new history entry. */
export const replaceLink = (link) => history.replaceState(history.state, "", link);

/** Go to `link`. With `replace`, the current history entry is reused. With `keepScroll`, the page does not scroll. */
export function navigate(link, { replace = false, keepScroll = false } = {}) {
  saveScrollPosition();
  history[replace || link === location.hash ? "replaceState" : "pushState"](null, "", link);
  onRoute(keepScroll ? scrollY : undefined);
}

function saveScrollPosition() {
  clearTimeout(scrollTimer);
  history.replaceState({ scrollY }, "");
}

/** Call `listener` for the current address and each later one, with the scroll position to restore, if any. */
export function startRouter(listener) {
  onRoute = listener;
  history.scrollRestoration = "manual"; // the browser would restore it before the view is rendered
  addEventListener("popstate", () => {
    clearTimeout(scrollTimer);
    onRoute(history.state?.scrollY);
  });
  addEventListener("scroll", () => {
    clearTimeout(scrollTimer);
    scrollTimer = setTimeout(saveScrollPosition, SCROLL_SAVE_DELAY_MS);
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(link.getAttribute("href"), { keepScroll: "keepScroll" in link.dataset });
  });
  onRoute(history.state?.scrollY);
}
