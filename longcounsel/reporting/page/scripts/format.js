// The page's constants, and the formatting of numbers and names.
import { getElement } from "report/dom.js";

/** `items`, `bands` and `names` come from `page.py`. Only the offline file has `releases`. */
export const PAGE_DATA = JSON.parse(getElement("data").textContent);

export const getSeverityBand = (total) => PAGE_DATA.bands[Math.min(Math.floor(total / 5), PAGE_DATA.bands.length - 1)];
export const formatName = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const formatNumber = (number) => number.toLocaleString("en");
export const formatScore = (score) => (score === null ? "–" : String(Math.round(score * 10) / 10));

export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${formatNumber(count)} ${count === 1 ? singular : plural}`;

export const formatRunCount = (count) => formatCount(count, "trajectory", "trajectories");
export const formatPosition = (session, turn) => `session ${session}${turn ? `, turn ${turn}` : ""}`;

/** Return the type, the split and, unless `release` has only one label, the error of `run`. */
export const describeRun = (release, run) =>
  [run.type && formatName(run.type), `${run.split} split`, !release.isReal && `error ${run.error.toFixed(2)}`]
    .filter(Boolean);
