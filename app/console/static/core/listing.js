// The state of a paged list, apart from how it is drawn.

/**
 * @typedef {{items: any[], next_cursor: any, scanned?: number}} Page
 * @typedef {(cursor: any, signal: AbortSignal) => Promise<Page>} Source
 */

const NOTHING = { items: [], cursor: null, pages: 0, scanned: 0, observedAt: null };

export class Listing {
  /** All that has been read. It changes only when a request succeeds. */
  held = NOTHING;
  isLoading = false;
  failure = null;
  /** Repeats the request that failed. */
  retry = () => this.restart();

  #source;
  #leaving;
  #onChange;
  #request = new AbortController();

  /** @param {Source} source @param {AbortSignal} leaving @param {() => void} onChange */
  constructor(source, leaving, onChange) {
    this.#source = source;
    this.#leaving = leaving;
    this.#onChange = onChange;
  }

  /** Starts again under other filters, which the rows on screen do not answer. */
  restart(pages = 1) {
    this.held = NOTHING;
    return this.#load(NOTHING, pages);
  }

  refresh() {
    return this.#load(NOTHING, Math.max(this.held.pages, 1));
  }

  more() {
    return this.#load(this.held, 1);
  }

  /** @param {Map<any, any>} replacements By the item that each replaces. */
  replace(replacements) {
    const items = this.held.items.map((each) => replacements.get(each) ?? each);
    this.held = { ...this.held, items };
    this.#onChange();
  }

  async #load(start, pages) {
    this.#request.abort();
    this.#request = new AbortController();
    const signal = AbortSignal.any([this.#request.signal, this.#leaving]);
    this.isLoading = true;
    this.failure = null;
    this.retry = () => this.#load(start, pages);
    this.#onChange();
    try {
      let held = start;
      do held = extended(held, await this.#source(held.cursor, signal));
      while (held.cursor && held.pages < start.pages + pages);
      if (signal.aborted) return;
      this.held = held;
    } catch (failure) {
      if (signal.aborted) return;
      this.failure = failure;
    }
    this.isLoading = false;
    this.#onChange();
  }
}

/**
 * Several sources as one, each read to its end before the next.
 * @param {Source[]} sources
 * @returns {Source}
 */
export function inTurn(sources) {
  return async (position, signal) => {
    const whole = { items: [], next_cursor: null, scanned: 0 };
    let cursor = position?.cursor ?? null;
    for (let index = position?.index ?? 0; index < sources.length; index += 1) {
      const page = await sources[index](cursor, signal);
      whole.items.push(...page.items);
      whole.scanned += page.scanned ?? 0;
      cursor = page.next_cursor;
      if (cursor) return { ...whole, next_cursor: { index, cursor } };
    }
    return whole;
  };
}

/** Only the items that pass a test which the service cannot apply. @param {Source} source */
export function narrowed(source, passes) {
  return async (cursor, signal) => {
    const page = await source(cursor, signal);
    return { ...page, items: page.items.filter(passes) };
  };
}

/** All of a source's items at once. @param {Source} source */
export async function everyItem(source, signal) {
  let held = NOTHING;
  do held = extended(held, await source(held.cursor, signal));
  while (held.cursor);
  return held.items;
}

function extended(held, page) {
  return {
    items: [...held.items, ...page.items],
    cursor: page.next_cursor,
    pages: held.pages + 1,
    scanned: held.scanned + (page.scanned ?? 0),
    observedAt: held.observedAt ?? Date.now(),
  };
}
