// The API's ways of paging, each as a source for a listing.

import { get, read } from "./api.js";

/**
 * @param {object} later Members that differ after the first page.
 * @returns {import("./listing.js").Source}
 */
export function posted(path, members = {}, later = {}) {
  return async (cursor, signal) =>
    (await read(path, { ...members, ...(cursor && later), cursor }, { signal })).page;
}

/** @returns {import("./listing.js").Source} */
export function fetched(path, parameters = {}) {
  return async (cursor, signal) => (await get(path, { ...parameters, cursor }, { signal })).page;
}

/** The catalog's search, which answers from indexes. */
export function searched(query) {
  return async (cursor, signal) => {
    const members = { query: { ...query, cursor } };
    return (await read("/company/learning/search", members, { signal })).page;
  };
}

/** A scan of the catalog, whose pages can be empty and still have a cursor. */
export function scanned(path, query) {
  return async (cursor, signal) => {
    const members = { query: { max_scanned_records: 1000, ...query, cursor } };
    const { page } = await read(`/company/learning${path}`, members, { signal });
    return { items: page.entries, next_cursor: page.next_cursor, scanned: page.scanned_records };
  };
}
