// What forgetting and redacting have in common: the dry run, and the receipt.

import { mayOpen } from "../core/access.js";
import { h } from "../core/dom.js";
import { download } from "../core/download.js";
import { integer, words } from "../core/format.js";
import { pretty } from "../core/json.js";
import { address } from "../core/router.js";
import { action } from "./dialog.js";
import { announce, facts, separated } from "./parts.js";
import { confirmPreview, dryRun } from "./preview.js";

const REDACT = "/company/redact";
const LABELS = { ledger: "Ledger rows", heads: "Chains", others_words: "What others wrote" };
const MASK = "[forgotten]";

/** By what a receipt says has stayed: the path that shows one of its ids, and the parameter for it. */
const PLACES = {
  accounts: ["accounts", "id"],
  credentials: ["key", "id"],
  document_history: ["change", "id"],
  namesake_accounts: ["accounts", "id"],
  project_notes: ["change", "id"],
  shared_records: ["resources", "text"],
  suspended_procedures: ["resources", "text"],
  thread_names: ["conversations", "thread"],
  withdrawn_tools: ["resources", "text"],
};

export function receiptSummary({ dry_run, deleted, retained }, heading = null) {
  const counts = Object.entries(deleted)
    .filter(([, count]) => count > 0)
    .map(([table, count]) => [label(table), integer(count)]);
  const stays = retained.filter(({ count }) => count !== 0);
  const nothing = dry_run ? "Nothing is held." : "Nothing was held.";
  return [
    h("h3", heading ?? (dry_run ? "What will be erased" : "What was erased")),
    counts.length ? h("div.tally", facts(Object.fromEntries(counts))) : h("p", nothing),
    h("h3", "What stays"),
    h("ul.retained", stays.map(retention)),
  ];
}

/** The file holds the receipt as it was signed. */
export function receiptDownload(receipt, text = "Download the receipt", style = null) {
  return action(text, () => download(`receipt-${receipt.id}.json`, [pretty(receipt), "\n"]), style);
}

/** Resolves to the receipt, or to null. @param {object} target The members of the request. */
export async function redact(target, title, effect) {
  const receipt = await confirmRedaction(target, title, effect);
  if (receipt) announce("Redacted. The receipt is under Receipts.");
  return receipt;
}

/** As `redact`, for a caller that shows the receipt itself. */
export async function confirmRedaction(target, title, effect, heading = null) {
  const done = await confirmPreview(REDACT, target, await dryRun(REDACT, target), ({ receipt }) => ({
    title,
    body: [h("p", `${effect} No rollback brings it back.`), receiptSummary(receipt, heading)],
    confirm: "Redact for good",
  }));
  return done?.receipt ?? null;
}

export function redactDocument(change_id, name, noun = "document") {
  const effect = `The ${noun} goes, with the content of every change to it.`;
  return redact({ change_id }, `Redact “${name}”?`, effect);
}

function label(name) {
  return LABELS[name] ?? words(name);
}

function retention({ what, count, ids, reason }) {
  return h(
    "li",
    h("strong", label(what), count !== null && ` (${integer(count)})`),
    h("p.muted", reason),
    ids.length > 0 && h("p", separated(ids.map((id) => retainedLink(what, id)), ", ")),
  );
}

/** In a new tab, so that the list stays open while someone works through it. */
function retainedLink(what, id) {
  if (!PLACES[what] || !mayOpen(PLACES[what][0]) || id.includes(MASK)) return id;
  const [path, parameter] = PLACES[what];
  return h("a", { href: address(path, { [parameter]: id }), target: "_blank" }, id);
}
