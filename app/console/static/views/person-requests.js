// What a person may ask for: a copy of their data, or to be forgotten.

import { ApiError, cutShort, lines, read, write } from "../core/api.js";
import { h, visible } from "../core/dom.js";
import { download } from "../core/download.js";
import { pretty } from "../core/json.js";
import { action, ask, tell } from "../ui/dialog.js";
import { receiptSummary } from "../ui/erasure.js";
import { branching, input } from "../ui/forms.js";
import { announce, callout } from "../ui/parts.js";

const FORGET = "/company/learners/forget";

export async function exportPerson(user_id) {
  async function run(values) {
    const texts = [];
    let last = null;
    const members = { user_id, project_id: values.get("project") };
    for await (const { text, value } of lines("/company/learners/export", members)) {
      texts.push(text, "\n");
      last = value;
    }
    if (!last?.counts) throw cutShort("The export");
    download(`export-${user_id}.jsonl`, texts);
    return true;
  }

  const about = "Saves all that forgetting them would erase, as a JSON Lines file.";
  const body = [h("p", about), extent()];
  if (await ask({ title: `Export ${user_id}`, body, confirm: "Download", run })) announce("Exported.");
}

/** Resolves to a notice that keeps the receipt at hand, or to null if the user backed out. */
export async function forgetPerson(user_id) {
  const plan = await ask({
    title: `Forget ${user_id}`,
    body: [h("p", "A dry run comes first. It shows what would go, and changes nothing."), extent()],
    confirm: "Start the dry run",
    async run(values) {
      const members = { user_id, project_id: values.get("project") };
      return { members, ...(await read(FORGET, { ...members, dry_run: true })) };
    },
  });
  const answer = plan && (await confirmForgetting(plan));
  if (!answer) return null;

  const save = (style) =>
    action("Download the receipt", () => download("erasure-receipt.json", [pretty(answer)]), style);
  const summary = `${user_id} is forgotten in ${projects(plan.members)}.`;
  const advice = h("p", "Keep the receipt: the service cannot make it again.");
  await tell(summary, advice, h("p", save("primary")), receiptSummary(answer.receipt));
  return callout("good", h("div.line", h("p", summary), save()));
}

function confirmForgetting({ members, receipt }) {
  const { user_id } = members;
  const warning = `It cannot be undone. From now on, ${projects(members)} refuses to store anything about them.`;
  return ask({
    title: `Forget ${user_id} for good?`,
    body: [callout("bad", warning), receiptSummary(receipt)],
    footer: input(`Type “${user_id}” to confirm`, "typed", { required: true }),
    confirm: "Forget for good",
    danger: true,
    async run(values) {
      if (asSeen(values.get("typed")) === asSeen(user_id)) return write(FORGET, members);
      throw new ApiError({ code: "not_confirmed", message: "That is not their name." });
    },
  });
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
