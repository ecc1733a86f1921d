// One session of one release: its heading, its chart and scores, and its transcript.
import { drawChart } from "report/chart.js";
import { createBadge, createButton, createHtml, createNotice } from "report/dom.js";
import { downloadCsv, downloadSvg } from "report/downloads.js";
import { formatName, getSeverityBand } from "report/format.js";
import { renderScores } from "report/scores.js";
import { listCitedItems, renderFindings, renderTranscript } from "report/transcript.js";

function downloadTranscript(name, session) {
  const rows = session.turns.map(([speaker, text], index) =>
    [index + 1, speaker, text, session.reading ? listCitedItems(session, index + 1).join("; ") : "not read"]);
  downloadCsv(name, [["Turn", "Speaker", "Text", "Evidence for"], ...rows]);
}

/**
 * Return session `number` of `run` in `release`. `trajectory` is undefined if the page lacks its transcript.
 * `pattern` is highlighted, `buildTurnLink` takes a session and a turn number, and `label` precedes the heading.
 */
export function renderSession({ release, run, trajectory, buildTurnLink, label }, number, pattern) {
  const sessionIndex = number - 1;
  const total = run.states[sessionIndex];
  const visit = run.visits[sessionIndex] ?? number;
  const session = trajectory?.sessions[sessionIndex];
  const heading = createHtml("header", {},
    label && createHtml("p", { class: "name" }, label),
    createHtml("h2", {}, `Session ${number}${visit === number ? "" : `, visit ${visit}`}`),
    total !== undefined && createBadge(`${formatName(getSeverityBand(total))}, PHQ-8 ${total}`, "band"),
    session && renderFindings(session, null));
  const createPane = (...children) =>
    createHtml("div", { class: "session", "data-session": number }, heading, children);
  if (total === undefined) return createPane(createNotice("This trajectory does not have that session."));

  const fileName = `${release.name} ${run.id} session ${number}`;
  const chart = drawChart(run, sessionIndex, release.isReal);
  const buildLink = (turn) => buildTurnLink(number, turn);
  return createPane(
    createHtml("div", { class: "assessment" },
      chart,
      session && renderScores(release, run, sessionIndex, session, buildLink),
      createHtml("div", { class: "downloads" },
        createButton({}, () => downloadSvg(fileName, [chart]), "Chart as SVG"),
        session && createButton({}, () => downloadTranscript(fileName, session), "Transcript as CSV"))),
    session
      ? renderTranscript(session, release.language, pattern, buildLink)
      : createNotice("This file does not hold this transcript. Run `longcounsel view` on the edition to read it."));
}
