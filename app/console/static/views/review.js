import { may } from "../core/access.js";
import { read } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { integer } from "../core/format.js";
import { filterBar, isFiltered, owner, ownerFilters } from "../ui/filters.js";
import { select } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { pageHeader } from "../ui/parts.js";
import { CHANGES, changeCard } from "./change-card.js";
import { Selection } from "./selection.js";

const VERDICTS = { "": "Pending", kept: "Kept", rejected: "Rejected", reverted: "Reverted", any: "Any" };
const KINDS = {
  "": "Any",
  note: "Note",
  lesson: "Lesson",
  value: "Value",
  trait: "Trait",
  skill: "Skill",
  outcome: "Outcome",
  external: "External",
};
const MOST_COUNTED = 10_000;

export function reviewView(view) {
  const waiting = h("p", { role: "status" });
  const selection = may("company_review") ? new Selection(view, () => list.refresh()) : null;
  /** As of the first page. Changes that were decided since stay listed, and are taken off. */
  let count = view.recall("waiting")?.value;

  async function source(cursor, signal) {
    const { verdict = "pending", kind } = view.parameters;
    const members = { ...owner(view.parameters), kind, verdict: verdict === "any" ? null : verdict, cursor };
    const answer = await read(CHANGES, members, { signal });
    if (!cursor) view.remember("waiting", (count = answer.page.waiting));
    if (!cursor && !answer.page.items.length) show([]);
    return answer.page;
  }

  function show(changes) {
    const decided = changes.filter(({ verdict }) => verdict !== "pending").length;
    const more = count === MOST_COUNTED ? " or more" : "";
    fill(waiting, count > 0 && h("strong", `${integer(count - decided)}${more} waiting`));
    selection?.show(changes);
  }

  function draw(changes) {
    show(changes);
    return h("div.stack", changes.map((change) => changeCard(change, changes, list, { box: selection?.boxFor(change) })));
  }

  function restart() {
    count = null;
    show([]);
    list.restart();
  }

  const empty = "Nothing is waiting for a verdict.";
  const list = new PagedList(view, { name: "changes", source: () => source, draw, empty, isFiltered: isFiltered(view) });
  const fields = [select("Verdict", "verdict", VERDICTS), select("Kind", "kind", KINDS), ownerFilters()];
  const lead = "What agents ask to remember or to delete. Nothing takes effect before its verdict.";
  return [pageHeader({ title: "Review", lead, actions: waiting }), filterBar(view, restart, fields), selection?.element, list.element];
}
