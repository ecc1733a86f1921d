// Draws the PHQ-8 totals of a trajectory. The attributes' colors apply in a download; the page's styles override them.
import { createSvg } from "report/dom.js";

const MAX_TOTAL = 24;
const MAX_LABEL_COUNT = 12;
const BAND_LIMITS = [0, 5, 10, 15, 20];
const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [340, 150, 32, 24, 128];

const listSeries = (run, isReal) => (isReal
  ? [{ name: "PHQ-8 total", className: "state", color: "#2563a8", totals: run.states }]
  : [
    { name: "Hidden state", className: "state", color: "#2563a8", totals: run.states },
    { name: "Self-report", className: "report", color: "#a8690a", totals: run.reports, dashes: "4 3" },
  ]);

const drawSeries = ({ className, color, totals, dashes }, scaleX, scaleY, radius) =>
  createSvg("g", { class: className, color },
    createSvg("polyline", {
      points: totals.map((total, index) => `${scaleX(index)},${scaleY(total)}`).join(" "),
      fill: "none",
      stroke: "currentColor",
      "stroke-width": 1.6,
      "stroke-dasharray": dashes,
    }),
    radius > 0 && totals.map((total, index) =>
      createSvg("circle", {
        cx: scaleX(index),
        cy: scaleY(total),
        // The dashed series has rings, which stay visible around an equal total.
        ...(dashes ? { r: 1.7 * radius, fill: "none", stroke: "currentColor" } : { r: radius, fill: "currentColor" }),
      })));

const drawText = (x, y, anchor, text) => createSvg("text", { x, y, "text-anchor": anchor, fill: "currentColor" }, text);

export function drawSparkline(run, isReal) {
  const scaleX = (index) => (64 * (run.visits[index] - 0.5)) / run.visits.at(-1);
  const scaleY = (total) => 33 - (30 * total) / MAX_TOTAL;
  const radius = run.visits.length > 1 ? 0 : 2;
  return createSvg("svg", { viewBox: "0 0 64 36", "aria-hidden": "true" },
    listSeries(run, isReal).reverse().map((series) => drawSeries(series, scaleX, scaleY, radius)));
}

/** Return the chart of `run`, with the session at `sessionIndex` highlighted. With `isReal`, it has one label. */
export function drawChart(run, sessionIndex, isReal) {
  const visitCount = run.visits.at(-1);
  const columnWidth = (WIDTH - LEFT) / visitCount;
  const scaleVisit = (visit) => LEFT + columnWidth * (visit - 0.5);
  const scaleX = (index) => scaleVisit(run.visits[index]);
  const scaleY = (total) => BOTTOM - ((BOTTOM - TOP) * total) / MAX_TOTAL;
  const labelStep = Math.ceil(visitCount / MAX_LABEL_COUNT);
  const labelledVisits = Array.from({ length: visitCount / labelStep }, (_, index) => (index + 1) * labelStep);
  const allSeries = listSeries(run, isReal);
  return createSvg("svg", {
    class: "curve",
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": allSeries.map(({ name, totals }) => `${name}: ${totals.join(", ")}.`).join(" "),
    color: "#56626f",
    "font-family": "system-ui, sans-serif",
    "font-size": 11,
  },
  createSvg("rect", {
    x: scaleX(sessionIndex) - columnWidth / 2, y: TOP - 4, width: columnWidth, height: BOTTOM - TOP + 8, rx: 4,
    fill: "#e4eefa",
  }),
  BAND_LIMITS.map((total) => [
    createSvg("line", { x1: LEFT, x2: WIDTH, y1: scaleY(total), y2: scaleY(total), stroke: "#dde3ea" }),
    drawText(LEFT - 6, scaleY(total) + 4, "end", total),
  ]),
  drawText(0, HEIGHT - 3, "start", "Visit"),
  labelledVisits.map((visit) => drawText(scaleVisit(visit), HEIGHT - 3, "middle", visit)),
  allSeries.map(({ name, className, color, dashes }, index) =>
    createSvg("g", { class: className, color },
      drawText(LEFT + 105 * index, 11, "start", `${dashes ? "○" : "●"} ${name}`))),
  [...allSeries].reverse().map((series) => drawSeries(series, scaleX, scaleY, Math.min(3, columnWidth / 5))));
}
