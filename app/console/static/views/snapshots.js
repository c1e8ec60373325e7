import { may } from "../core/access.js";
import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, dateAndTime, integer } from "../core/format.js";
import { fetched } from "../core/sources.js";
import { action, ask, tell } from "../ui/dialog.js";
import { owner, ownerFilters } from "../ui/filters.js";
import { input, row } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { documentMoves, leftAlone } from "../ui/moves.js";
import { announce, bullets, callout, pageHeader, table } from "../ui/parts.js";
import { confirmPreview, dryRun } from "../ui/preview.js";
import { resourceLink } from "../ui/resources.js";
import { askForTarget, unknownNotice } from "../ui/targets.js";
import { undo } from "./containing.js";

const ROLLBACK = "/company/snapshots/rollback";
const ORIGINS = { manual: "On request", heartbeat: "Automatically", undo: "Before a rollback or containment" };

export function snapshotsView(view) {
  const columns = {
    Snapshot: (snapshot) => dateAndTime(snapshot.created_at_millis),
    Label: ({ label }) => label,
    Taken: ({ origin }) => ORIGINS[origin],
    "Ledger rows": ({ size }) => integer(size),
    Actions: may("company_review") && ((snapshot) => [
      snapshot.origin === "undo" && action("Undo only that…", () => list.after(undo(snapshot.id))),
      action("Roll back…", () => list.after(rollBack(snapshot))),
    ]),
  };
  const list = new PagedList(view, {
    name: "snapshots",
    source: () => fetched("/company/snapshots"),
    draw: (snapshots) => table(snapshots, columns),
    empty: "The service takes one by itself soon after anything changes.",
  });
  return [
    pageHeader({
      title: "Snapshots",
      lead: "Moments to which notes, lessons, values, traits, skills and outcomes can be returned.",
      actions: may("company_review") && action("Take a snapshot…", () => list.after(take()), "primary"),
    }),
    list.element,
  ];
}

async function take() {
  const hint = "Optional. Name nobody in it: a label stays when a person is forgotten.";
  const done = await ask({
    title: "Take a snapshot",
    body: input("Label", "label", { hint }),
    confirm: "Take it",
    run: (values) => write("/company/snapshots", { label: values.get("label") || null }),
  });
  if (done) announce("The snapshot is taken.");
  return done;
}

async function rollBack({ id, label, created_at_millis }) {
  const name = label ? `“${label}”` : dateAndTime(created_at_millis);
  const asked = await askForTarget({
    title: `Roll back to ${name}`,
    body: [h("p", "Leave these empty to cover all memory. A preview comes first."), row(ownerFilters())],
    confirm: "Preview",
    membersOf: (values) => ({ snapshot_id: id, ...owner(Object.fromEntries([...values].filter(([, value]) => value))) }),
    send: (members) => dryRun(ROLLBACK, members),
  });
  if (!asked) return null;
  const { members, answer } = asked;
  const unknown = !answer.known && unknownNotice(members, "");
  if (!answer.rollback.changes.length) {
    const asItWas = leftAlone(answer.rollback) || unknown || h("p", "That memory is as it was.");
    return tell("Nothing to roll back", scope(members), asItWas, stillActive(answer.rollback));
  }
  const done = await confirmPreview(ROLLBACK, members, answer, ({ rollback }) => ({
    title: `Roll back to ${name}?`,
    body: [scope(members), unknown, preview(rollback)],
    confirm: "Roll back",
  }));
  if (done) announce(`Rolled back: ${totals(done.rollback)}.`);
  return done;
}

function scope({ project_id, agent_id, user_id }) {
  const part = (noun, name) => (name == null ? `every ${noun}` : h("strong", `the ${noun} “${name}”`));
  const parts = [part("project", project_id), ", ", part("agent", agent_id), " and ", part("person", user_id)];
  const isWhole = [project_id, agent_id, user_id].every((name) => name == null);
  const text = h(
    "p.exact",
    isWhole ? [h("strong", "It covers the whole company:"), " "] : "It covers ",
    ["the notes, lessons, values, traits, skills and outcomes of ", parts, ". "],
    "Resources, conversations, keys and freezes stay as they are.",
  );
  return callout(isWhole ? "caution" : "neutral", text);
}

function preview(rollback) {
  return [
    h("p", h("strong", `Preview: ${totals(rollback)}.`), " A snapshot is taken first, by which you can undo it."),
    leftAlone(rollback),
    stillActive(rollback),
    documentMoves(rollback.changes, rollback, "Another project or agent changed it too, and loses that change."),
  ];
}

function totals({ restored, removed }) {
  return `${counted(restored, "document")} restored, ${integer(removed)} removed`;
}

function stillActive({ activated_since: resources, more_activated }) {
  if (!resources.length) return null;
  const links = resources.map((resource) => resourceLink(resource.id, resource));
  const text = "These procedures became active afterwards. They stay so unless you suspend them.";
  return callout("caution", h("div", h("p", text), bullets(more_activated ? [...links, "and more"] : links)));
}
