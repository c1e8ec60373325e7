import { h } from "../core/dom.js";
import { integer } from "../core/format.js";
import { inTurn } from "../core/listing.js";
import { posted } from "../core/sources.js";
import { action } from "../ui/dialog.js";
import { redactDocument } from "../ui/erasure.js";
import { filterBar, isFiltered, owner, ownerFilters } from "../ui/filters.js";
import { select } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { advanced, pageHeader, personLink, place, prose, readable, separated, time } from "../ui/parts.js";

const NOUNS = { notes: "Note", lessons: "Lesson", traits: "Traits", skills: "Skill", outcomes: "Outcome" };
const TABLES = { "": "Any", notes: "Notes", lessons: "Lessons", traits: "Traits", skills: "Skills", outcomes: "Outcomes" };

export function memoryView(view) {
  const list = memoryList(view, () => view.parameters, isFiltered(view));
  const lead = "What agents hold now. A note is listed under each project and agent that wrote to it.";
  return [
    pageHeader({ title: "Memory", lead }),
    filterBar(view, () => list.restart(), select("Kind", "table", TABLES), ownerFilters()),
    list.element,
  ];
}

/** @param {() => {table?, project?, agent?, person?}} filters */
export function memoryList(view, filters, isFiltered) {
  function source() {
    const { table } = filters();
    const tables = table ? [table] : Object.keys(NOUNS);
    const query = (name) => posted("/company/memory/query", { ...owner(filters()), table: name });
    return inTurn(tables.map(query));
  }

  const list = new PagedList(view, {
    name: "memories",
    source,
    draw: (documents) => h("div.cards", documents.map((each) => memoryCard(each, list))),
    empty: "Notes and lessons appear here once a change is kept.",
    isFiltered,
  });
  return list;
}

function memoryCard(memory, list) {
  const { id, table, body } = memory;
  const about = [
    personLink(memory.user_id),
    place(memory),
    `version ${integer(memory.version)}`,
    time(memory.updated_at_millis),
  ];
  const erase = async () => (await redactDocument(memory.change_id, id)) && list.refresh();
  return h(
    "article.card",
    { "data-row": true, "aria-label": `${NOUNS[table]} ${id}` },
    h(
      "header",
      h(
        "div.line",
        h("strong", h("span.muted", NOUNS[table]), table !== "traits" && ` ${id}`),
        action("Redact…", erase, "quiet"),
      ),
      h("p.hint", separated(about)),
    ),
    table === "notes" ? note(body) : readable(withoutWrapper(body)),
    advanced(memory),
  );
}

/** `{"text": …}` alone needs no label. */
function withoutWrapper(body) {
  return typeof body?.text === "string" && Object.keys(body).length === 1 ? body.text : body;
}

function note({ content, meta }) {
  return [prose(content), Object.keys(meta).length > 0 && h("div.hint", readable(meta))];
}
