// A session's numbered turns, with the blind reader's evidence and the audits' findings marked on them.
import { createBadge, createHtml } from "report/dom.js";
import { PAGE_DATA } from "report/format.js";
import { highlightMatches } from "report/search.js";

/** Return the titles of the items for which the reader of `session` cited turn `number`. */
export const listCitedItems = (session, number) =>
  PAGE_DATA.items.filter((_, index) => session.reading?.evidence[index].includes(number)).map((item) => item.title);

/** Return a badge for each audit finding on turn `number` of `session`, or on the whole session if it is null. */
export const renderFindings = (session, number) =>
  session.findings.filter(([, turn]) => turn === number).map(([title]) => createBadge(title, "warning"));

/** Return the turns of `session`. `pattern` is highlighted, and `buildTurnLink` takes a turn number. */
export function renderTranscript(session, language, pattern, buildTurnLink) {
  function renderTurn([speaker, text], index) {
    const number = index + 1;
    const citedItems = listCitedItems(session, number);
    const classNames = ["turn", speaker === "Client" && "client", citedItems.length && "cited"].filter(Boolean);
    return createHtml("li", { class: classNames.join(" "), "data-turn": number, tabindex: -1 },
      createHtml("a",
        { class: "number", href: buildTurnLink(number), "aria-label": `Turn ${number}`, "data-keep-scroll": "" },
        number),
      createHtml("div", { class: "utterance" },
        createHtml("div", { class: "labels" },
          createHtml("b", {}, speaker),
          citedItems.map((title) => createBadge(title, "evidence")),
          renderFindings(session, number)),
        createHtml("p", { lang: language, dir: "auto" }, highlightMatches(text, pattern))));
  }
  return createHtml("ol", { class: "transcript" }, session.turns.map(renderTurn));
}
