// What a person may ask for: a copy of their data, or to be forgotten.

import { ApiError, cutShort, lines } from "../core/api.js";
import { h, visible } from "../core/dom.js";
import { download } from "../core/download.js";
import { session } from "../core/session.js";
import { ask, tell } from "../ui/dialog.js";
import { receiptDownload, receiptSummary } from "../ui/erasure.js";
import { branching, input } from "../ui/forms.js";
import { announce, callout } from "../ui/parts.js";
import { confirmPreview, dryRun } from "../ui/preview.js";
import { askForTarget, unknownNotice } from "../ui/targets.js";

const FORGET = "/company/learners/forget";

export async function exportPerson(user_id) {
  const asked = await askForTarget({
    title: `Export ${user_id}`,
    body: [h("p", "Saves all that forgetting them would erase, as a JSON Lines file."), extent()],
    confirm: "Download",
    membersOf: (values) => ({ user_id, project_id: values.get("project") }),
    send: readExport,
  });
  if (!asked) return;
  const { members, answer } = asked;
  if (!answer.known && !(await mayExportUnknown(members))) return;
  download(`export-${members.user_id}.jsonl`, answer.texts);
  announce(`Exported ${members.user_id}.`);
}

async function readExport(members) {
  const texts = [];
  let last = null;
  for await (const { text, value } of lines("/company/learners/export", members)) {
    texts.push(text, "\n");
    last = value;
  }
  if (!last?.counts) throw cutShort("The export");
  return { texts, known: last.known };
}

function mayExportUnknown(members) {
  return ask({
    title: "Export an unknown name?",
    body: unknownNotice(members, "The file would hold none of their data."),
    confirm: "Download anyway",
    run: async () => true,
  });
}

/** Resolves to a notice that keeps the receipt at hand, or to null if the user backed out. */
export async function forgetPerson(user_id) {
  const asked = await askForTarget({
    title: `Forget ${user_id}`,
    body: [h("p", "A dry run comes first. It shows what would go, and changes nothing."), extent()],
    confirm: "Start the dry run",
    membersOf: (values) => ({ user_id, project_id: values.get("project") }),
    send: (members) => dryRun(FORGET, members),
  });
  if (!asked) return null;
  const { members, answer } = asked;
  const done = await confirmPreview(FORGET, members, answer, (preview) => confirmation(members, preview));
  if (!done) return null;

  const { receipt, already_forgotten } = done;
  const summary = `${members.user_id} ${already_forgotten ? "was already" : "is"} forgotten in ${projects(members)}.`;
  const kept = h("p", "The receipt is signed, and is kept under Receipts.");
  await tell(summary, kept, h("p", receiptDownload(receipt, undefined, "primary")), receiptSummary(receipt));
  return callout("good", h("div.line", h("p", summary), receiptDownload(receipt)));
}

function confirmation(members, { receipt, known, already_forgotten }) {
  const { user_id } = members;
  const warning = `It cannot be undone. From now on, ${projects(members)} refuses to store anything about them.`;
  return {
    title: `Forget ${user_id} for good?`,
    body: [
      !known && unknownNotice(members, "This would erase nothing, and bar the name for ever."),
      selfWarning(members),
      already_forgotten ? callout("neutral", "They were forgotten before.") : callout("bad", warning),
      receiptSummary(receipt),
    ],
    footer: input(`Type “${user_id}” to confirm`, "typed", { required: true }),
    confirm: known ? "Forget for good" : "Forget anyway",
    check(values) {
      if (asSeen(values.get("typed")) === asSeen(user_id)) return;
      throw new ApiError({ code: "not_confirmed", message: "That is not their name." });
    },
  };
}

function selfWarning({ user_id, project_id }) {
  const { subject, name } = session();
  if (user_id !== subject && user_id !== name) return null;
  const lost = user_id === subject ? "Your keys are revoked and your accounts disabled." : "Your account is disabled.";
  const effect = project_id === null ? `${lost} You are signed out, and cannot sign in again.` : "You stay signed in.";
  return callout("bad", h("p", h("strong", "This is you."), " ", effect));
}

/** A name can hold spaces and marks that nobody could type from the sight of it. */
function asSeen(name) {
  return visible(name).normalize().replace(/\s+/g, " ").trim();
}

function extent() {
  return branching("Where", "extent", {
    all: ["Every project", h("p.hint", "With their own notes, keys and accounts.")],
    one: ["One project", input("Project", "project", { required: true })],
  });
}

function projects({ project_id }) {
  return project_id === null ? "every project" : `the project ${project_id}`;
}
