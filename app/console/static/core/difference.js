// What differs between two sequences, and JSON as lines that are worth comparing.

import { isContainer } from "./json.js";

/** @typedef {{change: "same" | "removed" | "added", text: string}} Step */

// Past this many comparisons, the part that differs is shown as replaced whole.
const MOST_CELLS = 4_000_000;
const READS_AS_ANOTHER_VALUE = /^(|true|false|null|\[\]|\{\}|-?\d[\d.e+-]*|["\s].*|.*\s)$/s;

/** @param {string[]} before @param {string[]} after @returns {Step[]} */
export function difference(before, after) {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head += 1;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  return [
    ...steps("same", before.slice(0, head)),
    ...aligned(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...steps("same", before.slice(before.length - tail)),
  ];
}

/** A value as indented lines, in which text keeps its own line breaks. */
export function outline(value) {
  if (typeof value === "string" && value.includes("\n")) return value.split("\n");
  if (typeof value === "string" && !READS_AS_ANOTHER_VALUE.test(value)) return [value];
  if (!isContainer(value) || !Object.keys(value).length) return [JSON.stringify(value)];
  return Object.entries(value).flatMap(([key, member]) => {
    const label = Array.isArray(value) ? "-" : `${key}:`;
    const lines = outline(member);
    const isNested = isContainer(member) && Object.keys(member).length > 0;
    if (lines.length === 1 && !isNested) return [`${label} ${lines[0]}`];
    return [label, ...lines.map((line) => `  ${line}`)];
  });
}

/** Follows a longest common subsequence. */
function aligned(before, after) {
  const result = [];
  let [i, j] = [0, 0];
  if (before.length * after.length <= MOST_CELLS) {
    const common = commonLengths(before, after);
    while (i < before.length && j < after.length) {
      if (before[i] === after[j]) {
        result.push({ change: "same", text: before[i] });
        [i, j] = [i + 1, j + 1];
      } else if (common[i + 1][j] >= common[i][j + 1]) {
        result.push({ change: "removed", text: before[i++] });
      } else {
        result.push({ change: "added", text: after[j++] });
      }
    }
  }
  return [...result, ...steps("removed", before.slice(i)), ...steps("added", after.slice(j))];
}

/** At [i][j], how much `before` from i on has in common with `after` from j on. */
function commonLengths(before, after) {
  const table = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  for (let i = before.length - 1; i >= 0; i -= 1) {
    for (let j = after.length - 1; j >= 0; j -= 1) {
      const skipping = Math.max(table[i + 1][j], table[i][j + 1]);
      table[i][j] = before[i] === after[j] ? table[i + 1][j + 1] + 1 : skipping;
    }
  }
  return table;
}

function steps(change, texts) {
  return texts.map((text) => ({ change, text }));
}
