// Starts the page, and switches between the report's sections and the session browser.
import { SessionBrowser } from "report/browser.js";
import { getElement } from "report/dom.js";
import { EmbeddedSource } from "report/embedded_source.js";
import { connectFlagDialog } from "report/flags.js";
import { PAGE_DATA } from "report/format.js";
import { consumeLoginLink } from "report/login.js";
import { getRoute, startRouter } from "report/router.js";
import { ServerSource } from "report/server_source.js";
import { showError, startPolling } from "report/status.js";
import { addDownloadButtons, loadSummary } from "report/summary.js";

const source = PAGE_DATA.releases ? new EmbeddedSource(PAGE_DATA.releases) : new ServerSource();
const browser = new SessionBrowser(source);
const browserLink = getElement("browser-link");
const pageTitle = document.title;

/** Render the address. `scroll` is called with the element that the address names, or null, once it is displayed. */
async function renderPage(scroll) {
  const link = location.hash;
  const isBrowser = getRoute() !== null;
  getElement("summary").hidden = isBrowser;
  getElement("browser").hidden = !isBrowser;
  getElement("skip").hidden = !isBrowser;
  browserLink.ariaCurrent = isBrowser ? "page" : null;
  try {
    if (isBrowser) {
      await browser.render(scroll);
    } else {
      if (!source.isOffline) await loadSummary(source);
      if (location.hash === link) scroll(getElement(link.slice(1)));
    }
    showError(null);
  } catch (error) {
    showError(error);
  }
  const route = getRoute();
  if (route) browserLink.href = location.hash; // so that the link returns to the open session
  document.title = route?.run ? `${route.run}, session ${route.session} · ${pageTitle}` : pageTitle;
}

function scrollToTarget(target) {
  const detail = getElement("detail");
  const isBelowList = detail.offsetLeft === getElement("sidebar").offsetLeft;
  if (target) {
    target.scrollIntoView({ block: target.matches(".turn") ? "center" : "start" });
  } else if (getRoute() && isBelowList) {
    detail.scrollIntoView();
  } else {
    scrollTo(0, 0);
  }
}

function showRoute(scrollPosition) {
  renderPage((target) => {
    if (scrollPosition === undefined) scrollToTarget(target);
    else scrollTo(0, scrollPosition);
    // The link that led to a turn may have been replaced, and the keyboard then continues from the turn.
    if (target?.matches(".turn") && [document.body, getElement("detail")].includes(document.activeElement)) {
      target.focus({ preventScroll: true });
    }
  });
}

getElement("skip").addEventListener("click", () => getElement("detail").focus());
if (source.isOffline) {
  addDownloadButtons();
} else {
  const refreshPage = () => renderPage(() => {});
  consumeLoginLink();
  addEventListener("popstate", () => consumeLoginLink() && location.reload());
  connectFlagDialog(source, refreshPage);
  await startPolling(source, refreshPage);
}
startRouter(showRoute);
