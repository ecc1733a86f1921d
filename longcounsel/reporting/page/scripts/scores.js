// The table of a session's item scores, with the turns that the blind reader cited for each item.
import { createHtml, renderInlineCode } from "report/dom.js";
import { formatCount, formatNumber, formatScore, PAGE_DATA } from "report/format.js";

const sumScores = (scores) => scores.reduce((total, score) => total + score, 0);

function renderEvidence(turnNumbers, buildTurnLink) {
  if (!turnNumbers.length) return createHtml("small", { class: "citations" }, createHtml("i", {}, "not mentioned"));
  return createHtml("small", { class: "citations" }, turnNumbers.length > 1 ? "turns" : "turn",
    turnNumbers.map((number) => [" ", createHtml("a", { href: buildTurnLink(number) }, number)]));
}

function describeReading({ reader, sessionCount }, run, session) {
  if (session.reading) {
    return `The blind reader, ${reader.model}, is a model that saw only this transcript. It chose the marked turns, ` +
      "and can be wrong. Where it cites none, its score is a guess.";
  }
  const reason = reader.unavailable ?? (run.status
    ? "This version is not in the audited release."
    : `It rated ${formatNumber(reader.sessionCount)} of ${formatCount(sessionCount, "session")}.`);
  return `The blind reader has no reading of this session, so no evidence is marked. ${reason}`;
}

/** Return the scores of `session`, which is at `sessionIndex` in `run`. `buildTurnLink` takes a turn number. */
export function renderScores(release, run, sessionIndex, session, buildTurnLink) {
  const { reading } = session;
  const columns = [
    { title: release.isReal ? "PHQ-8" : "State", scores: session.state, total: run.states[sessionIndex] },
    !release.isReal && { title: "Self-report", scores: session.report, total: run.reports[sessionIndex] },
    reading && { title: "Reader", scores: reading.scores, total: sumScores(reading.scores) },
  ].filter(Boolean);
  const renderScore = (score) =>
    createHtml("td", {},
      createHtml("span", { class: `score score-${Math.round(score)}` }, formatScore(score)));
  const renderItem = ({ title, wording }, index) =>
    createHtml("tr", {},
      createHtml("th", { scope: "row" },
        createHtml("span", { title: wording }, title),
        reading && renderEvidence(reading.evidence[index], buildTurnLink)),
      columns.map(({ scores }) => renderScore(scores[index])));
  return [
    createHtml("table", { class: "scores" },
      createHtml("thead", {}, createHtml("tr", {},
        ["Item, 0 to 3", ...columns.map(({ title }) => title)].map((title) => createHtml("th", {}, title)))),
      createHtml("tbody", {}, PAGE_DATA.items.map(renderItem)),
      createHtml("tfoot", {}, createHtml("tr", {},
        createHtml("th", { scope: "row" }, "Total"),
        columns.map(({ total }) => createHtml("td", {}, createHtml("span", { class: "score" }, formatScore(total))))))),
    session.state.includes(null) && createHtml("p", { class: "note" }, "An item with – was not recorded."),
    createHtml("p", { class: "note reading" }, renderInlineCode(describeReading(release, run, session))),
  ];
}
