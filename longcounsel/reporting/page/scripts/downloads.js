// Saves tables as CSV and figures as SVG.
import { createHtml, createSvg } from "report/dom.js";

const NUMBER_PATTERN = /^[+-]?\d[\d,]*(\.\d+)?(e[+-]?\d+)?%?$/;
/** The same as in `exports/flat_csv.py`. */
const FORMULA_PATTERN = /^(\s*[=+\-@＝＋－＠]|[\t\r])/;
const MAX_FILE_NAME_LENGTH = 100;
const REVOCATION_DELAY_MS = 60_000;

function downloadFile(name, extension, type, content) {
  const fileName = (name.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? []).join("-").slice(0, MAX_FILE_NAME_LENGTH);
  const url = URL.createObjectURL(new Blob([content], { type }));
  createHtml("a", { href: url, download: `${fileName}.${extension}` }).click();
  setTimeout(URL.revokeObjectURL, REVOCATION_DELAY_MS, url);
}

function formatCsvCell(value) {
  const text = String(value ?? "");
  if (NUMBER_PATTERN.test(text) && !text.includes(",")) return text;
  // A leading apostrophe stops a spreadsheet from evaluating the cell as a formula.
  return `"${text.replace(FORMULA_PATTERN, "'$1").replaceAll('"', '""')}"`;
}

/** Save `rows`, arrays of strings and numbers, under `name`. The byte order mark makes Excel read UTF-8. */
export function downloadCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(formatCsvCell).join(",")}\r\n`);
  downloadFile(name, "csv", "text/csv", `\ufeff${lines.join("")}`);
}

/** Save the SVG elements `panels` under `name`, side by side in one image. */
export function downloadSvg(name, panels) {
  let width = 0;
  let height = 0;
  const copies = panels.map((panel) => {
    const copy = panel.cloneNode(true);
    const size = panel.viewBox.baseVal;
    for (const [key, value] of Object.entries({ x: width, width: size.width, height: size.height })) {
      copy.setAttribute(key, value);
    }
    width += size.width;
    height = Math.max(height, size.height);
    return copy;
  });
  const image = createSvg("svg", { viewBox: `0 0 ${width} ${height}`, width: `${width}pt`, height: `${height}pt` },
    createSvg("rect", { width, height, fill: "#fff" }), copies);
  downloadFile(name, "svg", "image/svg+xml", new XMLSerializer().serializeToString(image));
}

function readCellText(cell) {
  const copy = cell.cloneNode(true);
  for (const details of copy.querySelectorAll("details")) details.remove();
  const text = copy.textContent.replace(/\s+/g, " ").trim();
  return text === "–" ? "" : NUMBER_PATTERN.test(text) ? text.replaceAll(",", "") : text;
}

/** Return the rows of `table`. A column of estimates becomes four: the unrounded value, its interval and its n. */
export function readTable(table) {
  const [heads, ...rows] = [...table.rows].map((row) => [...row.cells]);
  const hasEstimates = heads.map((_, index) => rows.some((cells) => cells[index].querySelector("data")));
  const readHead = (cell, index) =>
    (hasEstimates[index] ? ["", " low", " high", " n"] : [""]).map((suffix) => readCellText(cell) + suffix);
  function readCell(cell, index) {
    const estimate = cell.querySelector("data");
    const { low, high, n } = estimate?.dataset ?? {};
    return hasEstimates[index] ? [estimate?.value ?? readCellText(cell), low, high, n] : [readCellText(cell)];
  }
  return [heads.flatMap(readHead), ...rows.map((cells) => cells.flatMap(readCell))];
}
