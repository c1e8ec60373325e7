// The previews of a containment and of its undoing.

import { h } from "../core/dom.js";
import { counted, integer } from "../core/format.js";
import { action, tell } from "../ui/dialog.js";
import { documentMoves, leftAlone } from "../ui/moves.js";
import { announce, bullets, callout, link } from "../ui/parts.js";
import { confirmPreview, dryRun } from "../ui/preview.js";
import { resourceLink } from "../ui/resources.js";

const CONTAIN = "/company/contain";
const UNDO = "/company/contain/undo";
const EDITED_SINCE = "Others have edited it since, and lose that work.";
const LEFT = {
  history_erased: "Its document's earlier body is no longer stored, so that stays as it is.",
  outside_store: "It wrote to a store outside the service, where you have to remove it.",
};

/** Resolves to the containment, or to null. */
export async function contain(members, name) {
  const answer = await dryRun(CONTAIN, members);
  const { documents, rejected } = answer.containment;
  if (!documents.length && !rejected.length) {
    return tell("Nothing to contain", leftovers(answer.containment) ?? h("p", "Memory holds none of it now."));
  }
  const done = await confirmPreview(CONTAIN, members, answer, ({ containment }) => ({
    title: `Contain “${name}”?`,
    body: [
      h("p", h("strong", `Preview: ${totals(containment)}.`), " Nothing else is touched."),
      h("p", "You can undo what it does to documents. A rejection is final."),
      leftovers(containment),
      documentMoves(containment.documents, containment, EDITED_SINCE),
    ],
    confirm: "Contain",
  }));
  if (done) announce("It is contained.");
  return done?.containment;
}

export function containedNotice(containment, onUndo) {
  const takeBack = async () => (await undo(containment.undo_snapshot_id)) && onUndo();
  const line = h("div.line", h("p", h("strong", "Contained: "), `${totals(containment)}.`), action("Undo…", takeBack));
  return h("div.stack", callout("good", line), leftovers(containment));
}

/** Moves back only what the containment or rollback that took this snapshot moved. */
export async function undo(snapshot_id) {
  const answer = await dryRun(UNDO, { snapshot_id });
  if (!answer.rollback.changes.length) {
    return tell("Nothing to undo", leftAlone(answer.rollback) ?? h("p", "Those documents are as they were."));
  }
  const done = await confirmPreview(UNDO, { snapshot_id }, answer, ({ rollback }) => ({
    title: "Undo it?",
    body: [
      h("p", h("strong", `Preview: ${counted(rollback.restored + rollback.removed, "document")} will be as before it.`)),
      leftAlone(rollback),
      documentMoves(rollback.changes, rollback, EDITED_SINCE),
    ],
    confirm: "Undo",
  }));
  if (done) announce("It is undone.");
  return done;
}

function totals({ restored, removed, rejected }) {
  return `${counted(restored, "document")} restored, ${integer(removed)} removed, ${counted(rejected.length, "pending change")} rejected`;
}

function leftovers({ left, still_active }) {
  const items = [
    still_active && [resourceLink(still_active.id, still_active), " stays active until you suspend it."],
    ...left.map(({ change_id, reason }) => [link("This change", "change", { id: change_id }), `: ${LEFT[reason]}`]),
  ].filter(Boolean);
  return items.length ? callout("caution", h("div", h("p", "These are left for you to see to."), bullets(items))) : null;
}
