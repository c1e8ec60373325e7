// The timeline of an experience or a development request.

import { scanned } from "../../core/sources.js";
import { badge } from "../../ui/badge.js";
import { list } from "../../ui/list.js";
import { section, timeline } from "../../ui/parts.js";
import { evidenceLink } from "../../ui/resources.js";

/**
 * @param {string} kind The kind of evidence that its events are.
 * @param {{heading: any, at: number, detail?: any}} beginning
 * @param {(title: string) => string} [label]
 */
export function history(view, resource, kind, beginning, label = (title) => title) {
  const events = scanned("/evidence/query", { resource, kind, limit: 50 });

  async function source(cursor, signal) {
    const page = await events(cursor, signal);
    const items = page.items.map(({ status, title, evidence, revision, recorded_at_millis }) => ({
      heading: badge(status),
      at: recorded_at_millis,
      detail: evidenceLink(label(title), evidence),
      revision,
    }));
    return { ...page, items: cursor ? items : [{ ...beginning, revision: 1 }, ...items] };
  }

  // Events come in the order of their ids, so a later page can hold earlier ones.
  const draw = (items) => timeline(items.toSorted((a, b) => a.revision - b.revision));
  return section("Timeline", list(view, { name: "events", source: () => source, draw }));
}
