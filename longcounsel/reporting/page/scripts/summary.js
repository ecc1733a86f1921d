// The report's sections: loads them from the viewer, and gives each table and figure a download button.
import { createButton, createHtml, getElement } from "report/dom.js";
import { downloadCsv, downloadSvg, readTable } from "report/downloads.js";

const summary = getElement("summary");
let loadedVersion;
let pendingLoad;

function parsePanel(image) {
  const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (character) => character.charCodeAt(0));
  return new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
}

function addDownloadButton(element, title, format, onClick) {
  const button = createButton({ "aria-label": `Download ${format}: ${title}` }, onClick, `Download ${format}`);
  element.after(createHtml("div", { class: "downloads" }, button));
}

/** Add a download button to each table and figure. A file is named after the nearest heading before it. */
export function addDownloadButtons() {
  let title;
  for (const element of summary.querySelectorAll("h2, h3, summary, table, figure")) {
    if (element.matches("table")) {
      const name = title;
      addDownloadButton(element.parentElement, name, "CSV", () => downloadCsv(name, readTable(element)));
    } else if (element.matches("figure")) {
      const name = element.querySelector("figcaption").textContent.split(/[.:]/)[0];
      const images = [...element.querySelectorAll("img")];
      addDownloadButton(element, name, "SVG", () => downloadSvg(name, images.map(parsePanel)));
    } else if (!element.closest("table")) {
      title = element.firstChild.textContent.trim();
    }
  }
}

/** Load the sections from the server `source`, unless those that are displayed are current. */
export function loadSummary(source) {
  const version = `${source.status.serverId} ${source.status.summaryRevision}`;
  if (version === loadedVersion) return pendingLoad;
  loadedVersion = version;
  pendingLoad = source.getSummary().then((markup) => {
    summary.innerHTML = markup;
    addDownloadButtons();
  }, (error) => {
    loadedVersion = undefined;
    throw error;
  });
  return pendingLoad;
}
