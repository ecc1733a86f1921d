// The list beside the session: the trajectories that pass the filters, or the turns that match the search.
import { drawSparkline } from "report/chart.js";
import { createBadge, createHtml, getElement, renderInlineCode, setChildren } from "report/dom.js";
import { describeRun, formatCount, formatNumber, formatPosition, formatRunCount } from "report/format.js";
import { PAGE_SIZE, PagedList, renderPage } from "report/paged_list.js";
import { buildRunLink, FILTER_KEYS, getRoute } from "report/router.js";
import { buildPattern, compilePattern, extractSnippet, highlightMatches } from "report/search.js";

export const renderRunBadges = (run, flags) => [
  flags?.get(run.id)?.status === "flagged" && createBadge("flagged", "failed"),
  run.status && createBadge(run.status, "warning"),
  !run.hasTranscript && createBadge("no transcript"),
];

const renderRunLink = (release, run, flags, pattern) =>
  createHtml("a", { class: "run", id: `run-${run.id}`, href: buildRunLink(run.id), "data-run": run.id },
    createHtml("span", {},
      createHtml("b", {}, highlightMatches(run.id, pattern)),
      createHtml("small", {}, describeRun(release, run).join(" · ")),
      run.isRead && createBadge("evidence", "evidence"),
      renderRunBadges(run, flags)),
    drawSparkline(run, release.isReal));

const renderMatchLink = ({ run, session, turn, speaker, text }, pattern, language) =>
  createHtml("a", {
    class: "match",
    id: `match-${run}-${session}-${turn}`,
    href: buildRunLink(run, session, turn),
    "data-run": run,
    "data-session": session,
    "data-turn": turn,
  },
  createHtml("small", {}, createHtml("b", {}, run), `${speaker}, ${formatPosition(session, turn)}`),
  createHtml("span", { lang: language, dir: "auto" }, highlightMatches(extractSnippet(text, pattern), pattern)));

function describeSample(release) {
  if (!release.runs.length || release.transcriptCount === release.runs.length) return "";
  return `This file holds and searches the transcripts of ${formatRunCount(release.transcriptCount)}: the largest ` +
    "errors, those in the audits, then others at random. `longcounsel view` has them all.";
}

export class ResultList {
  #source;
  #runList = new PagedList(getElement("runs"));
  #matchList = new PagedList(getElement("matches"));
  #filterKey;
  #contentKey;
  #pendingSearch;
  #listedRuns = [];
  #markedRunId;

  constructor(source) {
    this.#source = source;
  }

  /**
   * List `runs` of `release`, or the matches in them of the query in `route`, and mark the route's run and turn.
   * Resolve to the first result, as `{run, session, turn}`, or to undefined if there is none.
   */
  async showResults(release, runs, route, flags) {
    const pattern = buildPattern(route.q);
    const filterKey = JSON.stringify([release.name, route.compare, FILTER_KEYS.map((key) => route[key])]);
    const flagStatuses = [...flags?.values() ?? []].map((flag) => flag.status);
    const contentKey = JSON.stringify([filterKey, release.version, flagStatuses]);
    const keepScroll = filterKey === this.#filterKey;
    const showRuns = (keepRange) => this.#showRuns(release, route.run, flags, pattern, keepRange);
    if (contentKey !== this.#contentKey) {
      this.#filterKey = filterKey;
      this.#contentKey = contentKey;
      const expression = compilePattern(pattern);
      this.#listedRuns = runs.filter((run) => [run.id, ...run.attributes].some((text) => expression.test(text)));
      this.#pendingSearch = this.#showMatches(release, runs, pattern, route.speaker, keepScroll);
      showRuns(keepScroll); // an update of the same list, as during a run, does not move it
    }
    const markRun = () => this.#runList.markCurrent(({ run }) => run === route.run);
    const isNewSelection = !keepScroll || route.run !== this.#markedRunId;
    if (!markRun() && isNewSelection && this.#listedRuns.some((run) => run.id === route.run)) showRuns(false);
    const link = markRun();
    if (link && isNewSelection) this.#runList.revealLink(link);
    this.#markedRunId = route.run;
    const firstMatch = await this.#pendingSearch;
    const position = getRoute(); // it may have changed during the search
    this.#matchList.markCurrent((match) => ["run", "session", "turn"].every((key) => match[key] === position?.[key]));
    return this.#listedRuns.length ? { run: this.#listedRuns[0].id } : firstMatch;
  }

  #showRuns(release, runId, flags, pattern, keepRange) {
    const runs = this.#listedRuns;
    const loadPage = (offset, length = PAGE_SIZE) =>
      runs.slice(offset, offset + length).map((run) => renderRunLink(release, run, flags, pattern));
    const currentIndex = Math.max(0, runs.findIndex((run) => run.id === runId));
    const [offset, length] = keepRange ? this.#runList.getLoadedRange() : [currentIndex - (currentIndex % PAGE_SIZE)];
    this.#runList.setItems(renderPage(loadPage(offset, length), offset, runs.length, loadPage), keepRange);
    getElement("run-count").textContent = pattern
      ? `${formatRunCount(runs.length)} by id or attribute`
      : `${formatNumber(runs.length)} of ${formatRunCount(release.runs.length)}`;
    getElement("run-count").hidden = Boolean(pattern) && !runs.length;
    setChildren(getElement("sample"), renderInlineCode(describeSample(release)));
  }

  async #showMatches(release, runs, pattern, speaker, keepScroll) {
    const contentKey = this.#contentKey;
    const count = getElement("match-count");
    if (!keepScroll) {
      this.#matchList.setItems([]);
      count.textContent = pattern && "Searching…";
    }
    if (!pattern) return undefined;
    const request = { pattern, speaker, run_ids: runs.map((run) => run.id) };
    const searchPage = (offset, limit = PAGE_SIZE) =>
      this.#source.searchTurns(release.name, { ...request, offset, limit });
    const renderLinks = ({ matches }) => matches.map((match) => renderMatchLink(match, pattern, release.language));
    const result = await searchPage(...this.#matchList.getLoadedRange()).catch((error) => {
      this.#contentKey = undefined; // so that the next rendering retries
      throw error;
    });
    if (contentKey !== this.#contentKey) return undefined;
    const loadPage = async (offset) => renderLinks(await searchPage(offset));
    this.#matchList.setItems(renderPage(renderLinks(result), 0, result.turnCount, loadPage), keepScroll);
    count.textContent = result.turnCount
      ? `${formatCount(result.turnCount, "turn")} in ${formatRunCount(result.runCount)}`
      : `No turn matches in ${formatRunCount(runs.filter((run) => run.hasTranscript).length)}`;
    return result.matches[0];
  }
}
