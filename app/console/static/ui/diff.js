import { difference, outline } from "../core/difference.js";
import { h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { pretty } from "../core/json.js";

const CONTEXT_LINES = 3;
const MARKS = { same: "", removed: "−", added: "+" };
const TAGS = { removed: "del", added: "ins" };

/** Before and after, line by line, with the words that changed marked. Null is no document. */
export function diff(before, after) {
  let steps = compared(before, after, outline);
  // Different values can have one outline.
  if (steps.every(({ change }) => change === "same")) {
    steps = compared(before, after, (value) => pretty(value).split("\n"));
  }
  const runs = [];
  for (const step of steps) {
    const isSame = step.change === "same";
    if (runs.at(-1)?.isSame !== isSame) runs.push({ isSame, steps: [] });
    runs.at(-1).steps.push(step);
  }
  return h("div.diff", runs.map((run) => (run.isSame ? unchanged : changed)(run.steps)));
}

function compared(before, after, linesOf) {
  const lines = (value) => (value === null ? [] : linesOf(value));
  return difference(lines(before), lines(after));
}

function unchanged(steps) {
  const lines = (part) => part.map(({ text }) => line("same", text));
  const skipped = steps.length - 2 * CONTEXT_LINES;
  if (skipped < 2) return lines(steps);
  return [
    lines(steps.slice(0, CONTEXT_LINES)),
    h("div.skipped", counted(skipped, "unchanged line")),
    lines(steps.slice(-CONTEXT_LINES)),
  ];
}

function changed(steps) {
  const texts = (wanted) => steps.filter(({ change }) => change === wanted).map(({ text }) => text);
  const [removed, added] = [texts("removed"), texts("added")];
  return [
    removed.map((text, index) => line("removed", marked("removed", text, added[index]) ?? text)),
    added.map((text, index) => line("added", marked("added", removed[index], text) ?? text)),
  ];
}

/** One side of a pair of lines, or null if either is missing. */
function marked(side, before, after) {
  if (before === undefined || after === undefined) return null;
  const split = (text) => text.match(/ ?[\p{L}\p{M}\p{N}]+|./gsu) ?? [];
  return difference(split(before), split(after)).map(({ change, text }) => {
    if (change === "same") return text;
    return change === side && h("mark", text);
  });
}

function line(change, content) {
  return h(
    `div.${change}`,
    h("span.mark", { "aria-hidden": "true" }, MARKS[change]),
    change !== "same" && h("span.unseen", `${change}: `),
    h(TAGS[change] ?? "span", content),
  );
}
