import { h } from "../core/dom.js";
import { posted } from "../core/sources.js";
import { filterBar, isFiltered, owner, ownerFilters } from "../ui/filters.js";
import { select } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { pageHeader, parentLink } from "../ui/parts.js";
import { CHANGES, changeCard } from "./change-card.js";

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

export function reviewView(view) {
  function members() {
    const { verdict = "pending", kind } = view.parameters;
    return { ...owner(view.parameters), kind, verdict: verdict === "any" ? null : verdict };
  }

  const list = changeList(view, members, "Nothing is waiting for a verdict.", isFiltered(view));
  const fields = [select("Verdict", "verdict", VERDICTS), select("Kind", "kind", KINDS), ownerFilters()];
  const lead = "What agents ask to remember or to delete. Nothing takes effect before its verdict.";
  return [
    pageHeader({ title: "Review", lead }),
    filterBar(view, () => list.restart(), fields),
    list.element,
  ];
}

export function changeView(view) {
  const members = () => ({ change_id: view.parameters.id });
  return [
    pageHeader({ title: "Change", parent: parentLink("Review", "review") }),
    changeList(view, members, "It may have been erased with the person it was about.").element,
  ];
}

function changeList(view, members, empty, isFiltered) {
  const list = new PagedList(view, {
    name: "changes",
    source: () => posted(CHANGES, members()),
    draw: (changes) => h("div.stack", changes.map((change) => changeCard(change, changes, list))),
    empty,
    isFiltered,
  });
  return list;
}
