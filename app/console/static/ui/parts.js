// The pieces that pages are made of.

import { mayOpen } from "../core/access.js";
import { outline } from "../core/difference.js";
import { fill, h, uniqueId, visible } from "../core/dom.js";
import { exactTime, readableTime } from "../core/format.js";
import { pretty } from "../core/json.js";
import { address, lastAddress } from "../core/router.js";

/** @param {{title: string, lead?: any, parent?: Node, actions?: any}} options */
export function pageHeader({ title, lead, parent, actions }) {
  nameTab(title);
  return h(
    "header.page-header",
    h("div", parent && h("p.parent", parent), h("h1", title), lead && h("p.lead", lead)),
    actions && h("div.actions", actions),
  );
}

/** For a page whose true title comes with what it reads. */
export function retitle(header, title) {
  fill(header.querySelector("h1"), title);
  nameTab(title);
}

export function nameTab(title) {
  document.title = `${visible(title)} · Learning Ledger`;
}

/** The way back to a list, as it was left. */
export function parentLink(text, path) {
  return h("a", { href: lastAddress(path) }, text);
}

export function section(title, ...content) {
  const id = uniqueId();
  return h("section.section", { "aria-labelledby": id }, h("h2", { id }, title), content);
}

export function card(...content) {
  return h("div.card", content);
}

/** Only its text, for a role that cannot open the page. */
export function link(text, path, parameters) {
  return mayOpen(path) ? h("a", { href: address(path, parameters) }, text) : h("span", text);
}

export function personLink(id) {
  return id && link(id, "person", { id });
}

export function keyLink(id, text = `key ${id.slice(0, 8)}`) {
  return link(text, "key", { id });
}

export function place({ project_id, agent_id }) {
  const names = [project_id, agent_id].filter(Boolean).map((name) => h("bdi", name));
  return names.length ? h("span", separated(names, " / ")) : null;
}

export function separated(parts, separator = " · ") {
  return parts.filter(Boolean).flatMap((part, index) => (index ? [separator, part] : [part]));
}

export function time(millis) {
  const exact = exactTime(millis);
  return h(exact ? "time" : "span", { datetime: exact, title: exact }, readableTime(millis));
}

/** Named values. One that is null or undefined is left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value != null);
  return h("dl.facts", given.map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

export function bullets(items) {
  return items.length ? h("ul.bullets", items.map((item) => h("li", item))) : null;
}

export function prose(text) {
  return h("p.prose", { dir: "auto" }, text);
}

export function code(text) {
  return h("pre.code", { tabindex: 0 }, text);
}

/** Free-form JSON, without its punctuation. */
export function readable(value) {
  return h("div.outline", outline(value).join("\n"));
}

/** Raw ids and exact JSON, drawn when first asked for. */
export function advanced(value, ids = {}) {
  const content = h("div");
  const ontoggle = () => content.hasChildNodes() || fill(content, facts(ids), code(pretty(value)));
  return h("details.advanced", { ontoggle }, h("summary", "Advanced"), content);
}

/** @param {Record<string, ((item: any) => any) | false>} columns A cell for each heading, or false to leave it out. */
export function table(items, columns) {
  const headings = Object.keys(columns).filter((name) => columns[name]);
  const cell = (item, name) =>
    h("td", { "data-label": name }, h("div", columns[name](item) ?? h("span.muted", "–")));
  const row = (item) => h("tr", { "data-row": true }, headings.map((name) => cell(item, name)));
  const heading = (name) =>
    h("th", { scope: "col" }, name === "Actions" ? h("span.unseen", name) : name);
  return h(
    "table",
    h("thead", h("tr", headings.map(heading))),
    h("tbody", items.map(row)),
  );
}

/** @param {{heading: any, at: number, detail?: any}[]} events */
export function timeline(events) {
  const entry = ({ heading, at, detail }) =>
    h(
      "li",
      { "data-row": true },
      h("div.line", heading, h("span.muted", time(at))),
      detail && h("p", detail),
    );
  return h("ol.timeline", events.map(entry));
}

/** @param {"good" | "bad" | "caution" | "neutral"} tone */
export function callout(tone, ...content) {
  return h(`div.callout.${tone}`, content);
}

/** Says that something was done, to the eye and to a screen reader. */
export function announce(text) {
  const notice = h("p", text);
  fill(document.getElementById("notices"), notice);
  setTimeout(() => notice.remove(), 6000);
}
