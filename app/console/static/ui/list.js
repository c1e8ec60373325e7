// Every paged list: loading, empty, nothing matches, incomplete, failed, or complete.

import { fill, focus, focusIsLost, h } from "../core/dom.js";
import { clockTime, counted } from "../core/format.js";
import { Listing } from "../core/listing.js";
import { icon } from "./icons.js";
import { failureNotice, placeholder } from "./states.js";

/**
 * @typedef {object} ListOptions
 * @property {string} name What it lists, in the plural. No two lists of a view share it.
 * @property {() => import("../core/listing.js").Source} source For the present filters.
 * @property {(items: any[]) => any} draw Marks each item's element with `data-row`.
 * @property {(items: any[]) => any[]} [gather] Where several of the source's items make one row.
 * @property {string} [empty] What to say when there are none at all.
 * @property {() => boolean} [isFiltered]
 * @property {() => void} [onRefresh] Reads again whatever else the view shows of the same data.
 */

export class PagedList {
  #view;
  #options;
  #listing;
  #drawn = null;
  #notice = h("div");
  #rows = h("div.rows");
  #count = h("span", { role: "status" });
  #buttons = h("span.actions");
  element = h("div.list", this.#notice, this.#rows, h("div.list-end", this.#count, this.#buttons));

  /** @param {import("../core/router.js").View} view @param {ListOptions} options */
  constructor(view, options) {
    this.#view = view;
    this.#options = options;
    const source = (cursor, signal) => options.source()(cursor, signal);
    this.#listing = new Listing(source, view.signal, () => this.#draw());

    const earlier = view.recall(options.name);
    if (earlier?.isCurrent && earlier.value.pages) {
      this.#listing.held = earlier.value;
      // Not at once: `draw` may refer to this list, which is not yet made.
      view.waitFor(Promise.resolve().then(() => this.#draw()));
    } else {
      view.waitFor(this.#listing.restart(earlier?.value.pages || 1));
    }
  }

  /** Call when a filter has changed. */
  restart() {
    return this.#listing.restart();
  }

  /** The focus stays with its row, or passes to the one that takes its place. */
  async refresh() {
    const index = this.#rowElements().findIndex((row) => row.contains(document.activeElement));
    await this.#listing.refresh();
    if (!focusIsLost()) return;
    const rows = this.#rowElements();
    focus(rows[Math.min(index, rows.length - 1)] ?? this.element, { preventScroll: true });
  }

  /** Reads the rows again once `work` has resolved to something other than null. */
  async after(work) {
    if ((await work) && !this.#view.signal.aborted) await this.refresh();
  }

  /** Shows what became of items, each in its place, and focuses the first. @param {Map} replacements */
  replace(replacements) {
    const [first] = replacements.values();
    this.#listing.replace(replacements);
    this.#focusRow(this.#listing.held.items.indexOf(first));
  }

  async #continueWith(request) {
    const known = this.#items().length;
    const loading = request();
    focus(this.#count, { preventScroll: true });
    await loading;
    if (document.activeElement !== this.#count) return;
    if (this.#items().length > known) this.#focusRow(known);
    else this.#buttons.querySelector("button")?.focus();
  }

  #items() {
    const { items } = this.#listing.held;
    return this.#options.gather?.(items) ?? items;
  }

  #rowElements() {
    return [...this.#rows.querySelectorAll("[data-row]")];
  }

  #focusRow(index) {
    const row = this.#rowElements()[index];
    if (row) focus(row);
  }

  #state() {
    const { held, isLoading, failure } = this.#listing;
    if (isLoading) return "loading";
    if (failure) return "failed";
    if (held.cursor) return "incomplete";
    if (held.items.length) return "complete";
    return this.#options.isFiltered?.() ? "no-match" : "empty";
  }

  #draw() {
    const { held } = this.#listing;
    const state = this.#state();
    // Rows from before a write must not be remembered as if they came after it.
    if (!held.pages || held !== this.#drawn) this.#view.remember(this.#options.name, held);
    if (!held.items.length) fill(this.#rows, this.#withoutRows(state));
    else if (held !== this.#drawn) fill(this.#rows, this.#options.draw(this.#items()));
    this.#drawn = held;

    this.element.dataset.state = state;
    this.#rows.ariaBusy = String(state === "loading");
    const isEarlier = state === "failed" && held.items.length > 0;
    const earlier = `These rows are an earlier observation, from ${clockTime(held.observedAt)}.`;
    fill(this.#notice, isEarlier && h("p.earlier", icon("clock"), earlier));
    this.element.querySelector(":scope > .failure")?.remove();
    if (state === "failed") this.#rows.after(failureNotice(this.#listing.failure));
    fill(this.#count, this.#summary(state));
    fill(this.#buttons, this.#offer(state));
  }

  #withoutRows(state) {
    const { name, empty } = this.#options;
    const blank = (shape, title, text) =>
      h("div.blank", icon(shape), h("div", h("strong", title), h("p", text)));
    switch (state) {
      case "loading":
        return placeholder();
      case "empty":
        return blank("tray", `No ${name}`, empty);
      case "no-match":
        return blank("search", "Nothing matches", `No ${name} match these filters. Try fewer.`);
      case "incomplete":
        return blank("more", "There is more to scan", "Nothing matched in the part scanned so far.");
      default:
        return null;
    }
  }

  #summary(state) {
    const { scanned, observedAt } = this.#listing.held;
    const items = this.#items();
    const shown = counted(items.length, "shown", "shown");
    if (state === "loading") return [icon("spinner"), "Loading…"];
    if (state === "failed") return items.length ? `${shown}; the rest could not be read` : "Not read";
    if (state !== "incomplete") return `${shown}, as of ${clockTime(observedAt)}`;
    // In a find, one record can give many rows.
    if (!scanned || scanned < items.length) return `${shown}, and there are more`;
    return `${shown} of ${counted(scanned, "record")} scanned, and there is more to scan`;
  }

  #offer(state) {
    const listing = this.#listing;
    const offer = (selector, label, request) =>
      h(selector, { onclick: () => this.#continueWith(request) }, label);
    if (state === "loading") return null;
    if (state === "failed") return offer("button", "Try again", () => listing.retry());
    const more = listing.held.scanned ? "Keep scanning" : "Show more";
    const refresh = () => {
      this.#options.onRefresh?.();
      return listing.refresh();
    };
    return [
      state === "incomplete" && offer("button", more, () => listing.more()),
      offer("button.quiet", "Refresh", refresh),
    ];
  }
}

/** For a list that nothing else needs to control. @param {ListOptions} options */
export function list(view, options) {
  return new PagedList(view, options).element;
}
