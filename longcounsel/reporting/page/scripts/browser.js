// The session browser: renders a route as the filters, the results and the open trajectory.
import { createHtml, createNotice, getElement, setChildrenKeepingFocus } from "report/dom.js";
import { connectFilters, filterRuns, showFilters } from "report/filters.js";
import { PAGE_DATA } from "report/format.js";
import { findRun, listCounterparts } from "report/release.js";
import { ResultList } from "report/results.js";
import { buildLink, buildRunLink, getRoute, navigate, replaceLink } from "report/router.js";
import { showError } from "report/status.js";
import { findTurnElement, renderTrajectory } from "report/trajectory.js";

const WITHHELD_NOTICE = "This release is real people's data, so this file, which is made to be shared, holds none of " +
  "its sessions. Run `longcounsel view` on the release to read them.";
const detail = getElement("detail");

const getReleaseName = (route) => route.release || PAGE_DATA.names[0];

export class SessionBrowser {
  #source;
  #results;
  #viewKey;
  #cachedTrajectories = new WeakMap();

  constructor(source) {
    this.#source = source;
    this.#results = new ResultList(source);
    connectFilters((name) => this.#switchRelease(name).catch(showError));
  }

  /** Render the address. Once the trajectory is displayed, `scroll` gets the element to show, or null. */
  async render(scroll) {
    const link = location.hash;
    const isStale = () => location.hash !== link;
    const route = getRoute();
    const name = getReleaseName(route);
    if (!PAGE_DATA.names.includes(name)) {
      showFilters({ name, attributes: [] }, route);
      return this.#showMessage("No such release", `This page has no release named ${name}.`);
    }
    const release = await this.#source.getRelease(name);
    if (isStale()) return undefined;
    const flags = this.#source.getFlags(name);
    const runs = filterRuns(release, route, flags);
    const run = route.run && findRun(release, route.run);
    if (run && (run.id !== route.run || !route.session)) {
      replaceLink(buildLink({ run: run.id, session: route.session || 1 }));
      return this.render(scroll);
    }
    showFilters(release, route);
    const pendingResult = this.#results.showResults(release, runs, route, flags);
    if (run) {
      await Promise.all([pendingResult, this.#showTrajectory({ release, run, runs, flags }, route, isStale, scroll)]);
      return undefined;
    }
    const firstResult = await pendingResult;
    if (isStale()) return undefined;
    if (route.run || !firstResult) return this.#showMessage(...this.#explainAbsence(release, route));
    // The address names the first result, so that it stays open when a filter changes.
    replaceLink(buildRunLink(firstResult.run, firstResult.session, firstResult.turn));
    return this.render((turn) => scroll(turn ?? document.body));
  }

  async #showTrajectory(selection, route, isStale, scroll) {
    const view = await this.#loadView(selection, route);
    if (isStale()) return;
    const { run, flags, trajectory, other, counterparts, isListed, previousRun, nextRun } = view;
    const viewKey = JSON.stringify([route, run, flags?.get(run.id), trajectory, other?.trajectory, counterparts.length,
      isListed, previousRun?.id, nextRun?.id]);
    if (viewKey !== this.#viewKey) setChildrenKeepingFocus(detail, renderTrajectory(view, route));
    this.#viewKey = viewKey;
    scroll(findTurnElement(detail, route));
  }

  /** Return `run` of `release` with its transcript, its neighbours in `runs`, and the other versions of its client. */
  async #loadView({ release, run, runs, flags }, route) {
    const releases = await Promise.all(PAGE_DATA.names.map((name) => this.#source.getRelease(name)));
    const counterparts = [...releases.filter((entry) => entry.name !== release.name), release].flatMap((entry) =>
      listCounterparts(entry, run).map((counterpart) => ({ release: entry, run: counterpart })));
    const other = counterparts.find((counterpart) =>
      counterpart.release.name === route.compare && ["", counterpart.run.id].includes(route.compare_run));
    const [trajectory, otherTrajectory] = await Promise.all(
      [{ release, run }, other].map((version) => version && this.#loadTrajectory(version)));
    const index = runs.indexOf(run);
    return {
      release, run, flags, trajectory, counterparts,
      other: other && { ...other, trajectory: otherTrajectory },
      isListed: index >= 0,
      previousRun: runs[index - 1],
      nextRun: runs[index + 1],
    };
  }

  async #loadTrajectory({ release, run }) {
    if (!this.#cachedTrajectories.has(run)) {
      this.#cachedTrajectories.set(run, await this.#source.getTrajectory(release.name, run.id));
    }
    return this.#cachedTrajectories.get(run);
  }

  /** Go to the release `name`, at its version of the open client if it has one. */
  async #switchRelease(name) {
    const route = getRoute();
    const currentName = getReleaseName(route);
    const run = PAGE_DATA.names.includes(currentName) && findRun(await this.#source.getRelease(currentName), route.run);
    const counterpart = run && listCounterparts(await this.#source.getRelease(name), run)[0];
    const position = { run: counterpart?.id, session: counterpart && route.session, turn: "" };
    const comparison = { compare: route.compare === name ? currentName : route.compare, compare_run: "" };
    navigate(buildLink({ release: name, ...position, ...comparison }), { keepScroll: true });
  }

  #explainAbsence(release, route) {
    if (release.isReal && this.#source.isOffline) return ["Sessions withheld", WITHHELD_NOTICE];
    if (route.run) return ["No such trajectory", `${release.name} has no trajectory ${route.run}.`];
    if (!release.runs.length) return ["No session yet", "Sessions appear here as a run finishes them."];
    return ["No result", "No trajectory fits the search and the filters."];
  }

  #showMessage(title, text) {
    this.#viewKey = undefined;
    setChildrenKeepingFocus(detail, createHtml("h1", {}, title), createNotice(text));
  }
}
