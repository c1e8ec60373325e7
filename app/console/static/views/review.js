import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { posted } from "../core/sources.js";
import { badge } from "../ui/badge.js";
import { action, ask } from "../ui/dialog.js";
import { diff } from "../ui/diff.js";
import { redact, redactDocument } from "../ui/erasure.js";
import { filterBar, isFiltered, owner, ownerFilters } from "../ui/filters.js";
import { select, textArea } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { advanced, announce, keyLink, pageHeader, personLink, place, prose, readable, separated, time } from "../ui/parts.js";

const VERDICTS = { "": "Pending", kept: "Kept", rejected: "Rejected", reverted: "Reverted", any: "Any" };
const KINDS = {
  "": "Any",
  note: "Note",
  lesson: "Lesson",
  trait: "Trait",
  skill: "Skill",
  outcome: "Outcome",
  external: "External",
};

export function reviewView(view) {
  function source() {
    const { verdict = "pending", kind } = view.parameters;
    const members = { ...owner(view.parameters), kind, verdict: verdict === "any" ? null : verdict };
    return posted("/company/changes/query", members);
  }

  const list = new PagedList(view, {
    name: "changes",
    source,
    draw: (changes) => h("div.stack", changes.map((change) => changeCard(change, list))),
    empty: "Nothing is waiting for a verdict.",
    isFiltered: isFiltered(view),
  });
  const fields = [select("Verdict", "verdict", VERDICTS), select("Kind", "kind", KINDS), ownerFilters()];
  const lead = "What agents propose to remember. A change takes effect only once it is kept.";
  return [
    pageHeader({ title: "Review", lead }),
    filterBar(view, () => list.restart(), fields),
    list.element,
  ];
}

function changeCard(change, list) {
  const about = [
    personLink(change.user_id),
    change.turn_user_id && h("span", personLink(change.turn_user_id), " (visitor)"),
    change.shelf && `${words(change.shelf)} shelf`,
    place(change),
    time(change.created_at_millis),
  ];
  return h(
    "article.card",
    { "data-row": true, "aria-label": `${words(change.kind)} ${change.subject}` },
    h(
      "header",
      h("div.line", heading(change), badge(change.verdict)),
      h("p.hint", separated(about)),
    ),
    change.redacted ? h("p.muted", "Its content was redacted.") : content(change),
    change.history.map(decision),
    !change.redacted && h("div.actions", actions(change, list)),
    advanced(change, { Id: change.id, "Proposed by": keyLink(change.proposed_by) }),
  );
}

function heading({ kind, subject }) {
  if (kind === "trait" && subject === "traits") return h("h2", "Traits");
  return h("h2", h("span.muted", words(kind)), " ", subject);
}

function content({ kind, reason, before, after, evidence }) {
  return [
    reason && prose(reason),
    diff(before, after),
    kind === "external" && h("p.hint", "Written to a store outside the service. A verdict changes nothing there."),
    evidence !== null && h("div", h("p.hint", "Evidence"), readable(evidence)),
  ];
}

function decision({ verdict, reason, at_millis }) {
  return h("p.small", h("strong", words(verdict)), " ", time(at_millis), reason && `: ${reason}`);
}

function actions(change, list) {
  const decide = (verdict, reason) =>
    write("/company/changes/decide", { change_id: change.id, verdict, reason });

  function show(answer) {
    if (!answer) return;
    list.replace(change, answer.change);
    announce(`${words(answer.change.verdict)} “${change.subject}”.`);
  }

  async function withReason(verb, verdict, effect) {
    const answer = await ask({
      title: `${verb} “${change.subject}”?`,
      body: [h("p", effect), textArea("Reason", "reason", { hint: "Optional." })],
      confirm: verb,
      run: (values) => decide(verdict, values.get("reason") || null),
    });
    show(answer);
  }

  async function erase() {
    const receipt = await (change.kind === "external"
      ? redact({ change_id: change.id }, "Redact this change?", "Its content goes from this service.")
      : redactDocument(change.id, change.subject));
    if (receipt) await list.refresh();
  }

  const keep = async () => show(await decide("kept"));
  const reject = () => withReason("Reject", "rejected", "It never takes effect. This is final.");
  const revert = () => withReason("Revert", "reverted", "The document returns to what it was before.");
  return [
    change.verdict === "pending" && [action("Keep", keep, "primary"), action("Reject…", reject)],
    change.verdict === "kept" && action("Revert…", revert),
    action("Redact…", erase, "quiet"),
  ];
}
