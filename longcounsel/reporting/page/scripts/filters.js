// The filter controls. They display the route, and change it; they hold no state of their own.
import { createOptions, getElement, setChildren } from "report/dom.js";
import { getSeverityBand } from "report/format.js";
import { buildLink, FILTER_KEYS, getRoute, navigate } from "report/router.js";

const TYPING_DELAY_MS = 250;
const form = getElement("filters");
/** The timer of each control whose typed value is not yet in the route. */
const typingTimers = new Map();
let displayedAttributes;

const SHOW_PREDICATES = new Map([
  ["read", (run) => run.isRead],
  ["audited", (run) => run.hasFindings],
  ["transcript", (run) => run.hasTranscript],
  ["flagged", (run, flags) => flags?.get(run.id)?.status === "flagged"],
  ["reviewed", (run, flags) => flags?.has(run.id)],
  ["unpublished", (run) => run.status],
]);

/** Return the runs of `release` that pass the filters of `route`, in its order. `flags` may be null. */
export function filterRuns(release, route, flags) {
  const isShown = SHOW_PREDICATES.get(route.show) ?? (() => true);
  const runs = release.runs.filter((run) =>
    (!route.type || run.type === route.type) &&
    (!route.split || run.split === route.split) &&
    (!route.attribute || run.attributes.includes(route.attribute)) &&
    (!route.band || run.states.some((total) => getSeverityBand(total) === route.band)) &&
    !(run.error < Number(route.error)) &&
    isShown(run, flags));
  return runs.sort((first, second) =>
    (route.order === "error" ? second.error - first.error : second.hasTranscript - first.hasTranscript));
}

/** Set the controls to `route`, with the attributes of `release`. */
export function showFilters(release, route) {
  if (displayedAttributes !== JSON.stringify(release.attributes)) {
    displayedAttributes = JSON.stringify(release.attributes);
    const choices = [["", "Any"], ...release.attributes.map((attribute) => [attribute, attribute])];
    setChildren(form.elements.attribute, createOptions(choices));
  }
  form.elements.attribute.closest("label").hidden = !release.attributes.length && !route.attribute;
  form.elements.release.value = release.name;
  for (const key of FILTER_KEYS) {
    const control = form.elements[key];
    if (control.value !== route[key] && !typingTimers.has(control)) control.value = route[key];
  }
  const activeCount = FILTER_KEYS.filter((key) => key !== "q" && route[key]).length;
  getElement("filter-count").textContent = activeCount ? `(${activeCount})` : "";
  getElement("clear-filters").hidden = !activeCount && !route.q;
  getElement("clear-filters").href = buildLink(Object.fromEntries(FILTER_KEYS.map((key) => [key, ""])));
}

/** Make each change of a control change the route. `onReleaseChange` receives the name of a newly chosen release. */
export function connectFilters(onReleaseChange) {
  let lastTypedLink;
  function applyControl(control) {
    const isTyped = typingTimers.delete(control);
    if (!getRoute()) return;
    const replace = isTyped && location.hash === lastTypedLink; // consecutive edits share one history entry
    const link = buildLink({ [control.name]: control.value });
    lastTypedLink = isTyped ? link : undefined;
    navigate(link, { replace, keepScroll: true });
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target: control }) => {
    if (control.name === "release") {
      onReleaseChange(control.value);
    } else if (control.tagName === "SELECT") {
      applyControl(control);
    } else {
      clearTimeout(typingTimers.get(control));
      typingTimers.set(control, setTimeout(applyControl, TYPING_DELAY_MS, control));
    }
  });
}
