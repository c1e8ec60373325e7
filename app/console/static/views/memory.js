import { may } from "../core/access.js";
import { fill, h } from "../core/dom.js";
import { integer, words } from "../core/format.js";
import { inTurn } from "../core/listing.js";
import { posted } from "../core/sources.js";
import { linkedPlace } from "../ui/activity.js";
import { action } from "../ui/dialog.js";
import { redactDocument } from "../ui/erasure.js";
import { jsonExcerpt } from "../ui/excerpts.js";
import { filterBar, isFiltered, owner, ownerFilters } from "../ui/filters.js";
import { input, select } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { advanced, link, pageHeader, personLink, prose, readable, separated, time } from "../ui/parts.js";
import { valueName, valueTitle } from "../ui/values.js";
import { recalled } from "./recall.js";

const NOUNS = { notes: "Note", lessons: "Lesson", values: "Value", traits: "Traits", skills: "Skill", outcomes: "Outcome" };
const TABLES = { "": "Any", ...Object.fromEntries(Object.keys(NOUNS).map((table) => [table, words(table)])) };

export function memoryView(view) {
  const shown = h("div");
  let list = null;

  function show() {
    if (view.parameters.question?.trim()) return fill(shown, recalled(view));
    list?.restart();
    list ??= memoryList(view, () => view.parameters, isFiltered(view));
    return fill(shown, list.element);
  }

  const question = input("Ask what an agent would recall", "question", { type: "search", placeholder: "A question" });
  const lead = "What agents hold now. A note is listed under each project and agent that wrote to it.";
  return [
    pageHeader({ title: "Memory", lead }),
    filterBar(view, show, question, select("Kind", "table", TABLES), ownerFilters()),
    show(),
  ];
}

/** @param {() => {table?, project?, agent?, person?}} filters */
export function memoryList(view, filters, isFiltered, onErase = null) {
  function source() {
    const { table } = filters();
    const tables = table ? [table] : Object.keys(NOUNS);
    const query = (name) => posted("/company/memory/query", { ...owner(filters()), table: name });
    return inTurn(tables.map(query));
  }

  const list = new PagedList(view, {
    name: "memories",
    source,
    draw: (documents) => h("div.cards", documents.map((each) => memoryCard(each, onErase ?? (() => list.refresh())))),
    empty: "Notes, lessons and values appear here once a change is kept.",
    isFiltered,
  });
  return list;
}

function memoryCard(memory, onErase) {
  const { id, table, body } = memory;
  const isValue = table === "values";
  const name = isValue ? valueName(body) : id;
  const about = [
    personLink(memory.user_id) ?? (isValue && "The agent's own"),
    linkedPlace(memory),
    `version ${integer(memory.version)}`,
    time(memory.updated_at_millis),
    memory.expires_at_millis && h("span", "expires ", time(memory.expires_at_millis)),
    link("Source and trace", "change", { id: memory.change_id }),
  ];
  const erase = async () => (await redactDocument(memory.change_id, name, isValue ? "value" : undefined)) && onErase();
  return h(
    "article.card",
    { "data-row": true, "aria-label": `${NOUNS[table]} ${name}` },
    h(
      "header",
      h(
        "div.line",
        h("strong", h("span.muted", NOUNS[table]), table !== "traits" && [" ", isValue ? valueTitle(body) : id]),
        may("company_erase") && action("Redact…", erase, "quiet"),
      ),
      h("p.hint", separated(about)),
    ),
    content(table, body),
    advanced(memory),
  );
}

function content(table, body) {
  if (table === "values") return jsonExcerpt(body.value);
  return table === "notes" ? note(body) : readable(withoutWrapper(body));
}

/** `{"text": …}` alone needs no label. */
function withoutWrapper(body) {
  return typeof body?.text === "string" && Object.keys(body).length === 1 ? body.text : body;
}

function note({ content, meta }) {
  return [prose(content), Object.keys(meta).length > 0 && h("div.hint", readable(meta))];
}
