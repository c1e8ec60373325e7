// A procedure's qualification. The bound holds for one look at a number of trials fixed beforehand,
// so it is one mark at that number, never a band along the way.

import { fill, h, svg } from "../core/dom.js";
import { counted, integer, signed } from "../core/format.js";

const HEIGHT = 260;
const MARGIN = { top: 12, right: 20, bottom: 40, left: 48 };
const MOST_DOTS = 500;

/** @param {object} record The procedure's. @param {object[]} trials Its first ones, in order. */
export function qualificationChart(record, trials) {
  const gains = trials
    .filter(({ phase }) => phase === "Qualification")
    .map((trial) => trial.candidate_utility - trial.baseline_utility);
  const description = describe(record, gains.length);
  const plot = svg("svg.plot", { role: "img", "aria-label": description, height: HEIGHT });
  const frame = h("div", plot);
  // Drawn at its real width, so that its text is as large on a phone as anywhere.
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width) fill(plot, marks(record, gains, contentRect.width));
  }).observe(frame);
  const key = (name, label) => h("li", h(`span.swatch.${name}`), label);
  return h(
    "figure.chart",
    h(
      "ul.legend",
      gains.length <= MOST_DOTS && key("trial", "One trial"),
      key("mean", "Mean so far"),
      record.lower_improvement_bound !== null && key("bound", "Lower bound"),
      key("threshold", "Threshold"),
    ),
    frame,
    h("figcaption", description),
  );
}

function describe(record, drawn) {
  const { qualification_count: count, lower_improvement_bound: bound } = record;
  const { qualification_trials: planned, min_improvement: threshold } = record.proposal.policy;
  const mean = `The mean improvement over ${counted(count, "trial")} is ${signed(record.mean_improvement)}.`;
  const partial = drawn < count ? ` Only the first ${integer(drawn)} are drawn.` : "";
  if (bound === null) {
    const rule = `the policy takes it once, at ${counted(planned, "trial")}`;
    return `${mean} There is no lower bound: ${rule}, and it must reach ${signed(threshold)}.${partial}`;
  }
  const verdict = Number(bound) >= Number(threshold) ? "reaches" : "falls short of";
  return `${mean} Its lower bound, ${signed(bound)}, ${verdict} the threshold of ${signed(threshold)}.${partial}`;
}

function marks(record, gains, width) {
  const { qualification_trials: planned, min_improvement: threshold } = record.proposal.policy;
  const bound = record.lower_improvement_bound;
  const values = [0, threshold, bound ?? 0, record.mean_improvement, ...gains];
  const levels = levelsAround(values);
  const [low, high] = [levels[0], levels.at(-1)];
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
  const x = (trial) => left + ((right - left) * trial) / planned;
  const y = (value) => bottom - ((bottom - top) * (value - low)) / (high - low);
  const across = (name, value) =>
    svg(`line.${name}`, { x1: left, x2: right, y1: y(value), y2: y(value) });
  const label = (text, atX, atY, anchor, name = "tick") =>
    svg(`text.${name}`, { x: atX, y: atY, "text-anchor": anchor }, text);

  let sum = 0;
  const means = gains.map((gain, index) => `${x(index + 1)},${y((sum += gain) / (index + 1))}`);
  const counts = new Set([0, 1, 2, 3, 4].map((quarter) => Math.round((planned * quarter) / 4)));
  const dot = (gain, index) => svg("circle.trial", { cx: x(index + 1), cy: y(gain), r: 2.5 });
  return [
    levels.map((level) => across(level ? "grid" : "zero", level)),
    levels.map((level) => label(signed(level), left - 8, y(level) + 4, "end")),
    [...counts].map((count) => label(integer(count), x(count), bottom + 18, "middle")),
    label("Qualification trials", (left + right) / 2, HEIGHT - 4, "middle"),
    across("threshold", threshold),
    gains.length <= MOST_DOTS && gains.map(dot),
    svg("polyline.mean", { points: means.join(" ") }),
    bound !== null && [
      svg("path.bound", { d: `M${right} ${y(record.mean_improvement)}V${y(bound)}m-7 0h14` }),
      svg("circle.final", { cx: right, cy: y(record.mean_improvement), r: 4 }),
      label(`Bound ${signed(bound)}`, right - 12, y(bound) + 4, "end", "note"),
    ],
  ];
}

/** Round values for the axis, from below the least to above the greatest. */
function levelsAround(values) {
  const least = values.reduce((a, b) => Math.min(a, b));
  const greatest = values.reduce((a, b) => Math.max(a, b));
  const step = [0.05, 0.1, 0.25].find((size) => greatest - least <= 5 * size) ?? 0.5;
  const first = Math.floor(least / step);
  const last = Math.max(Math.ceil(greatest / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}
