import { difference, outline } from "../core/difference.js";
import { h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { pretty } from "../core/json.js";
import { beginning, expandable } from "./excerpts.js";

const CONTEXT_LINES = 3;
const MOST_LINES = 400;
const MOST_CHARACTERS = 40_000;
// What is shown at first of a change that is larger than that.
const BRIEF_LINES = 20;
const BRIEF_LINE_LENGTH = 300;
const MARKS = { same: "", removed: "−", added: "+" };
const TAGS = { removed: "del", added: "ins" };

/** Before and after, line by line, with the words that changed marked. Null is no document. */
export function diff(before, after) {
  let steps = compared(before, after, outline);
  // Different values can have one outline.
  if (steps.every(({ change }) => change === "same")) {
    steps = compared(before, after, (value) => pretty(value).split("\n"));
  }
  const runs = runsOf(steps);
  const shown = runs.flatMap((run) => run.steps ?? []);
  const characters = shown.reduce((sum, { text }) => sum + text.length, 0);
  if (shown.length <= MOST_LINES && characters <= MOST_CHARACTERS) return drawn(runs);
  const brief = shown
    .filter(({ change }) => change !== "same")
    .slice(0, BRIEF_LINES)
    .map(({ change, text }) => line(change, beginning(text, BRIEF_LINE_LENGTH)));
  const rest = h("div.skipped", `This is only the beginning of ${counted(characters, "character")}.`);
  return expandable(h("div.diff", brief, rest), "Show the whole change", () => drawn(runs));
}

/** Stretches of changed and of unchanged steps. The middle of a long unchanged one is only counted. */
function runsOf(steps) {
  const runs = [];
  for (const step of steps) {
    const isSame = step.change === "same";
    if (runs.at(-1)?.isSame !== isSame) runs.push({ isSame, steps: [] });
    runs.at(-1).steps.push(step);
  }
  return runs.flatMap(({ isSame, steps }) => {
    const skipped = steps.length - 2 * CONTEXT_LINES;
    if (!isSame || skipped < 2) return [{ isSame, steps }];
    return [{ isSame, steps: steps.slice(0, CONTEXT_LINES) }, { skipped }, { isSame, steps: steps.slice(-CONTEXT_LINES) }];
  });
}

function drawn(runs) {
  const lines = ({ isSame, steps, skipped }) => {
    if (skipped) return h("div.skipped", counted(skipped, "unchanged line"));
    return isSame ? steps.map(({ text }) => line("same", text)) : changed(steps);
  };
  return h("div.diff", runs.map(lines));
}

function compared(before, after, linesOf) {
  const lines = (value) => (value === null ? [] : linesOf(value));
  return difference(lines(before), lines(after));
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
