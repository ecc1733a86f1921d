// The open trajectory: its header and session tabs, and its sessions beside those of another version of the client.
import { createButton, createHtml, createNotice, createOptions } from "report/dom.js";
import { renderFlagButtons, renderFlagHistory, renderTurnFlagButton } from "report/flags.js";
import { describeRun, getSeverityBand, PAGE_DATA } from "report/format.js";
import { renderRunBadges } from "report/results.js";
import { buildLink, buildRunLink, navigate } from "report/router.js";
import { buildPattern } from "report/search.js";
import { renderSession } from "report/session.js";

const ALL_SESSIONS = "all";
const MAX_WIDE_TAB_COUNT = 8;

const renderNeighbourLink = (run, id, label) =>
  (run
    ? createHtml("a", { class: "button", id, href: buildRunLink(run.id) }, label)
    : createHtml("button", { disabled: "" }, label));

function renderComparisonControl({ counterparts, other }) {
  if (!counterparts.length) return null;
  const choices = counterparts.map(({ release, run }, index) =>
    [index, PAGE_DATA.names.length > 1 ? `${release.name}: ${run.id}` : run.id]);
  const select = createHtml("select", { id: "compare" }, createOptions([[-1, "Nothing"], ...choices]));
  select.value = counterparts.findIndex(({ run }) => run === other?.run);
  select.addEventListener("change", () => {
    const counterpart = counterparts[select.value];
    navigate(buildLink({ compare: counterpart?.release.name, compare_run: counterpart?.run.id }), { keepScroll: true });
  });
  return createHtml("label", { class: "compare" }, "Compare with ", select);
}

function renderTabs({ run, other }, route) {
  const sessionCount = Math.max(run.states.length, other?.run.states.length ?? 0);
  const renderTab = (session, ...children) =>
    createHtml("a", {
      id: `tab-${session}`,
      href: buildLink({ session, turn: "" }),
      "aria-current": String(session) === route.session && "page",
    }, children);
  const renderSessionTab = (_, index) => {
    const total = run.states[index];
    return renderTab(index + 1,
      createHtml("span", { class: sessionCount > MAX_WIDE_TAB_COUNT ? "visually-hidden" : "wide-only" }, "Session "),
      index + 1,
      total !== undefined && createHtml("span", { class: `severity ${getSeverityBand(total)}` }));
  };
  return createHtml("nav", { class: "tabs", "aria-label": "Sessions of this trajectory" },
    Array.from({ length: sessionCount }, renderSessionTab),
    sessionCount > 1 && renderTab(ALL_SESSIONS, "All"));
}

function renderSessions({ release, run, trajectory, other }, route) {
  const sessionCount = Math.max(run.states.length, other?.run.states.length ?? 0);
  const numbers = Array.from({ length: sessionCount }, (_, index) => index + 1)
    .filter((number) => [ALL_SESSIONS, String(number)].includes(route.session));
  if (!numbers.length) return createNotice(`There is no such session: choose one from 1 to ${sessionCount}.`);
  const createVersion = (version, turnPrefix) => ({
    ...version,
    label: other && `${version.release.name}: ${version.run.id}`,
    buildTurnLink: (session, turn) => (route.session === ALL_SESSIONS && session > 1
      ? buildLink({ turn: `${turnPrefix}${session}.${turn}` })
      : buildLink({ turn: `${turnPrefix}${turn}` })),
  });
  const versions = [createVersion({ release, run, trajectory }, ""), other && createVersion(other, "other-")]
    .filter(Boolean);
  const pattern = buildPattern(route.q);
  return numbers.map((number) =>
    createHtml("div", { class: other ? "versions side-by-side" : "versions single" },
      versions.map((version) => renderSession(version, number, pattern))));
}

/** Parse the turn in `route`: `N`, or `SESSION.N` among all sessions, after `other-` in the compared version. */
function parsePosition(route) {
  const [, otherPrefix, session, turn] = /^(other-)?(?:(\d+)\.)?(\d+)$/.exec(route.turn) ?? [];
  return { isOther: Boolean(otherPrefix), session: Number(session ?? route.session) || 1, turn: Number(turn) || null };
}

/** Return the element of the turn in `route`, or null if `container` has none. */
export function findTurnElement(container, route) {
  const { isOther, session, turn } = parsePosition(route);
  const version = container.querySelectorAll(`.session[data-session="${session}"]`)[isOther ? 1 : 0];
  return version?.querySelector(`[data-turn="${turn}"]`) ?? null;
}

function renderHeader(view, route) {
  const { release, run, flags, previousRun, nextRun } = view;
  const session = Math.min(Math.max(1, parsePosition(route).session), run.states.length);
  return createHtml("header", { class: "trajectory" },
    createHtml("div", {},
      createHtml("h1", {}, run.id, " ", renderRunBadges(run, flags)),
      createHtml("p", {}, [release.name, ...describeRun(release, run), ...run.attributes].join(" · "))),
    createHtml("div", { class: "actions" },
      renderNeighbourLink(previousRun, "previous-run", "Previous"),
      renderNeighbourLink(nextRun, "next-run", "Next"),
      createButton({ id: "print" }, () => print(), "Print"),
      flags && renderFlagButtons(view, session)));
}

/** Return the element of `view` at `route`. `view` is a result of `SessionBrowser.#loadView`. */
export function renderTrajectory(view, route) {
  const { run, flags, isListed } = view;
  const nextSession = Number(route.session) + 1;
  const element = createHtml("div", {},
    renderHeader(view, route),
    !isListed && createHtml("p", { class: "note unlisted" }, "This trajectory does not pass the filters."),
    route.compare && !view.other && createNotice("The release to compare with has no other version of this client."),
    renderFlagHistory(flags?.get(run.id)),
    createHtml("div", { class: "toolbar" }, renderTabs(view, route), renderComparisonControl(view)),
    renderSessions(view, route),
    nextSession <= run.states.length && createHtml("p", { class: "next-session" },
      createHtml("a", { href: buildLink({ session: nextSession, turn: "" }) }, "Next session")));
  const position = parsePosition(route);
  const turn = findTurnElement(element, route);
  turn?.setAttribute("aria-current", "true");
  if (flags && !position.isOther) turn?.querySelector(".labels").append(renderTurnFlagButton(view, position));
  return element;
}
