// What may be megabytes long: its beginning, and the rest on demand.

import { withoutBlobs } from "../core/blobs.js";
import { outline } from "../core/difference.js";
import { fill, focus, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { parse } from "../core/json.js";
import { prose } from "./parts.js";

const MOST_CHARACTERS = 2000;
const MOST_LINES = 24;

/** `brief`, and a button that puts the whole in its place. */
export function expandable(brief, label, drawWhole) {
  const onclick = () => focus(fill(box, drawWhole()), { preventScroll: true });
  const box = h("div.excerpt", brief, h("button", { type: "button", onclick }, label));
  return box;
}

export function beginning(text, length) {
  return text.length <= length ? text : `${text.slice(0, length).toWellFormed()}…`;
}

export function textExcerpt(text, draw = prose) {
  const firstLines = text.slice(0, MOST_CHARACTERS).split("\n", MOST_LINES).join("\n");
  if (firstLines === text) return draw(text);
  const label = `Show all ${counted(text.length, "character")}`;
  return expandable(draw(beginning(text, firstLines.length)), label, () => draw(text));
}

export function jsonExcerpt(value) {
  return textExcerpt(outline(withoutBlobs(value)).join("\n"), (text) => h("div.outline", text));
}

/** For text that is often JSON, such as a tool's arguments. */
export function decoded(text) {
  try {
    return typeof text === "string" ? parse(text) : text;
  } catch {
    return text;
  }
}
