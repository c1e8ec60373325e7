// Which procedures agents are given. Of several that are active for one task, that is one.

import { read } from "./api.js";

const MOST_ASKED = 25;

/**
 * For each procedure or strategy, the id of the one that is served in its place, or null. It is
 * undefined where a damaged rival hides the answer: the sound ones must stay in reach, to be stopped.
 */
export async function servedIds(resources, options) {
  const ids = [];
  for (let start = 0; start < resources.length; start += MOST_ASKED) {
    const asked = resources.slice(start, start + MOST_ASKED);
    try {
      ids.push(...(await read("/company/learning/served", { resources: asked }, options)).served_ids);
    } catch (failure) {
      if (failure.code !== "storage_inconsistency") throw failure;
      ids.push(...asked.map(() => undefined));
    }
  }
  return ids;
}

/** Gives the catalog's active entries `isServed`. @param {import("./listing.js").Source} source */
export function markingServed(source) {
  return async (cursor, signal) => {
    const page = await source(cursor, signal);
    const active = page.items.filter(({ status }) => status === "active");
    const ids = await servedIds(active.map(({ resource }) => resource), { signal });
    active.forEach((entry, index) => (entry.isServed = ids[index] === entry.resource.id));
    return page;
  };
}
