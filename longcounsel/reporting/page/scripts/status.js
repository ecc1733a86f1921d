// Polls the viewer, and shows the progress of runs and any errors.
import { createHtml, getElement, renderInlineCode, setChildren } from "report/dom.js";
import { formatNumber } from "report/format.js";

const POLL_INTERVAL_MS = 3000;
const LOADING_POLL_INTERVAL_MS = 500;
const PROGRESS_TITLES = {
  running: "a run is in progress",
  stopped: "the last run stopped",
  failed: "the last run failed",
};

/** Show the message of `error`, or remove the previous one if it is null. */
export function showError(error) {
  getElement("error-message").hidden = !error;
  setChildren(getElement("error-message"), error && renderInlineCode(error.message));
}

function describeStatus({ name, progress, isLoading, error }) {
  const title = PROGRESS_TITLES[progress?.state];
  return [
    title && `${name}: ${title}, at ${formatNumber(progress.sessions_done)} of ` +
      `${formatNumber(progress.sessions_planned)} sessions as of ${new Date(progress.updated).toLocaleString()}.`,
    isLoading && `${name} is still being read, so lists and searches may be incomplete.`,
    error && `${name} cannot be read: ${error}`,
  ].filter(Boolean);
}

/** Poll `source` while the page is visible, and await `onStatus` after each reply. Resolve after the first reply. */
export async function startPolling(source, onStatus) {
  async function pollStatus(listener) {
    try {
      if (!document.hidden || !source.status) await source.refreshStatus();
      const messages = source.status.releases.flatMap(describeStatus);
      setChildren(getElement("progress"), messages.map((message) => createHtml("p", {}, message)));
      await listener();
    } catch (error) {
      showError(error);
    }
    const isLoading = source.status?.releases.some((status) => status.isLoading);
    setTimeout(pollStatus, isLoading ? LOADING_POLL_INTERVAL_MS : POLL_INTERVAL_MS, onStatus);
  }
  await pollStatus(() => {});
}
