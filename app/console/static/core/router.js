// Addresses live in the fragment, as in `#/person?id=dana`, so no name reaches a proxy's log.

import { homePath } from "./access.js";
import { writeCount } from "./api.js";
import { fill, focus } from "./dom.js";

const VISITS_KEPT = 50;

/** What each entry of the browser's history showed, for Back. */
const visits = new Map();
/** The parameters with which each path was last shown. */
const lastParameters = new Map();
let shown = null;

export function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return `#/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** A list's address, with the filters that it last had. */
export function lastAddress(path) {
  return address(path, lastParameters.get(path));
}

/** One showing of an address. Its signal is aborted when the user leaves. */
export class View {
  #visit;
  #pending = [];
  #controller = new AbortController();
  signal = this.#controller.signal;

  constructor(visit) {
    const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
    const given = [...new URLSearchParams(query)].filter(([, value]) => value);
    this.#visit = visit;
    this.path = path || homePath();
    /** @type {Record<string, string | undefined>} */
    this.parameters = Object.fromEntries(given);
    lastParameters.set(this.path, this.parameters);
  }

  /** Changes the address without adding to the history. An empty value removes a parameter. */
  setParameters(changes) {
    for (const [name, value] of Object.entries(changes)) this.parameters[name] = value || undefined;
    history.replaceState(history.state, "", address(this.path, this.parameters));
  }

  remember(name, value) {
    this.#visit.memory.set(name, { value, writes: writeCount() });
  }

  /** What was remembered on this visit, and whether nothing has been written since. */
  recall(name) {
    const found = this.#visit.memory.get(name);
    return found && { value: found.value, isCurrent: found.writes === writeCount() };
  }

  /** Holds back the return to an earlier position until this has been drawn. */
  waitFor(promise) {
    this.#pending.push(promise);
  }

  async settled() {
    while (this.#pending.length) await Promise.allSettled(this.#pending.splice(0));
  }

  leave() {
    this.#controller.abort();
  }
}

/** Shows the present address in `main`. @param {(view: View) => any} draw */
export async function show(main, draw) {
  leave();
  const visit = presentVisit();
  const view = new View(visit);
  const own = (shown = { visit, view, isSettled: false });
  fill(main, draw(view));
  main.onclick = ({ target }) => noteLink(main, visit, target.closest("a[href]"));

  const heading = main.querySelector("h1");
  focus(heading, { preventScroll: true });
  scrollTo(0, 0);
  await view.settled();
  own.isSettled = true;
  if (view.signal.aborted || document.activeElement !== heading) return;
  if (visit.scroll) scrollTo(0, visit.scroll);
  if (visit.link) linksTo(main, visit.link.href)[visit.link.index]?.focus();
}

export function leave() {
  if (!shown) return;
  if (shown.isSettled) shown.visit.scroll = scrollY;
  shown.view.leave();
  shown = null;
}

/** Drops all that was read, but keeps each visit's position if `keepPlaces`. */
export function forgetVisits({ keepPlaces }) {
  if (!keepPlaces) {
    visits.clear();
    lastParameters.clear();
  }
  for (const { memory } of visits.values()) {
    for (const [name, { value }] of memory) memory.set(name, { value: { pages: value.pages } });
  }
}

function presentVisit() {
  if (!history.state?.visit) history.replaceState({ visit: Math.random() }, "");
  const id = history.state.visit;
  const visit = visits.get(id) ?? { memory: new Map(), scroll: 0, link: null };
  visits.delete(id);
  visits.set(id, visit);
  if (visits.size > VISITS_KEPT) visits.delete(visits.keys().next().value);
  return visit;
}

function noteLink(main, visit, link) {
  if (link) visit.link = { href: link.href, index: linksTo(main, link.href).indexOf(link) };
}

function linksTo(main, href) {
  return [...main.querySelectorAll("a[href]")].filter((link) => link.href === href);
}
