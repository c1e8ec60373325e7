// The text may be a password, so it never goes into the address, which the browser's history keeps.

import { may } from "../core/access.js";
import { read } from "../core/api.js";
import { KINDS } from "../core/catalog.js";
import { fill, h } from "../core/dom.js";
import { counted, words } from "../core/format.js";
import { action, tell } from "../ui/dialog.js";
import { confirmRedaction, receiptDownload, receiptSummary } from "../ui/erasure.js";
import { owner, ownerFilters } from "../ui/filters.js";
import { input } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { link, pageHeader, personLink, place, table } from "../ui/parts.js";
import { evidenceLink, resourceLink } from "../ui/resources.js";

const PAGE = 50;
const MOST_REQUESTS_AT_ONCE = 100;
const FILTERS = { project_id: "project", agent_id: "agent", user_id: "person" };

const COLUMNS = {
  Text: (item) => [snippet(item), h("span.hint", about(item))],
  Where: (item) => [where(item), h("span.hint", item.field)],
  "Project / agent": place,
  Person: ({ user_id }) => personLink(user_id),
};

export function findView(view) {
  const results = h("div.stack");
  let asked = view.recall("asked")?.value ?? { text: view.parameters.name };
  let list = null;

  const members = () => ({ text: asked.text, ...owner(asked) });

  function search() {
    view.remember("asked", asked);
    if (list) return list.restart();
    list = new PagedList(view, {
      name: "places",
      source: () => places(members()),
      draw: (items) => [may("company_erase") && items.some((item) => item.redactable) && offer(), table(items, COLUMNS)],
      empty: "The company has stored nothing with this text there.",
    });
    return fill(results, list.element);
  }

  function offer() {
    return h("div.actions", action("Redact it everywhere…", erase, "danger"));
  }

  async function erase() {
    // The form may have been edited since the search, so the question spells out what it means.
    const filters = Object.entries(FILTERS).filter(([member]) => members()[member]);
    const scope = filters.map(([member, noun]) => `the ${noun} “${members()[member]}”`).join(" and ") || "the whole company";
    const effect = `In the records of ${scope}, each “${asked.text}” becomes “[redacted]”, also those that are not listed yet.`;
    const receipt = await confirmRedaction(members(), "Redact this text?", effect, "Records that will be rewritten");
    if (!receipt) return;
    await tell("The text is redacted", h("p", receiptDownload(receipt)), receiptSummary(receipt, "Records that were rewritten"));
    await list.restart();
  }

  function onsubmit(event) {
    event.preventDefault();
    asked = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    search();
  }

  const fields = [input("Text", "text", { type: "search", required: true }), ownerFilters(), h("button.primary", "Find")];
  const form = h("form.filters", { role: "search", onsubmit }, fields);
  for (const control of form.querySelectorAll("input")) control.value = asked[control.name] ?? "";
  if (asked.text) search();
  const lead = "Every place that holds a text, whatever its case: memory and its history, conversations and resources.";
  return [pageHeader({ title: "Find", lead }), form, results];
}

/** One request scans little, so this goes on until there is a page to show. */
function places(members) {
  return async (cursor, signal) => {
    const whole = { items: [], next_cursor: cursor, scanned: 0 };
    for (let count = 0; count < MOST_REQUESTS_AT_ONCE && whole.items.length < PAGE; count += 1) {
      const page = await read("/company/find", { ...members, limit: PAGE, cursor: whole.next_cursor }, { signal });
      whole.items.push(...page.items);
      whole.scanned += page.scanned_records;
      whole.next_cursor = page.next_cursor;
      if (!page.next_cursor) break;
    }
    return whole;
  };
}

function snippet({ snippet: text, matched }) {
  const start = text.indexOf(matched);
  return h("bdi.found", text.slice(0, start), h("mark", matched), text.slice(start + matched.length));
}

function about({ redactable, occurrences }) {
  if (!redactable) return "A redaction leaves this: it is a name or an id.";
  return occurrences > 1 && counted(occurrences, "occurrence");
}

function where({ type, ref }) {
  if (ref.thread) return link(`Message ${ref.seq} of ${ref.thread}`, "conversation", { project: ref.project_id, agent: ref.agent_id, thread: ref.thread });
  if (ref.change_id) return link(ref.table ? `${words(ref.table)}: ${ref.id}` : `A change to ${ref.subject}`, "change", { id: ref.change_id });
  if (KINDS.has(ref.kind)) return resourceLink(`${KINDS.get(ref.kind).singular} ${ref.id}`, ref);
  if (ref.resource) return evidenceLink(`Evidence of ${ref.resource.id}`, ref);
  return words(type);
}
