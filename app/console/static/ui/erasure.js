// What forgetting and redacting have in common: the dry run, and the receipt.

import { read, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { integer, words } from "../core/format.js";
import { ask } from "./dialog.js";
import { announce, facts } from "./parts.js";

const LABELS = { ledger: "Ledger rows", heads: "Chains", others_words: "What others wrote" };

export function receiptSummary({ dry_run, deleted, retained }) {
  const counts = Object.entries(deleted)
    .filter(([, count]) => count > 0)
    .map(([table, count]) => [label(table), integer(count)]);
  const stays = retained.filter(({ count }) => count !== 0);
  return [
    h("h3", dry_run ? "What will be erased" : "What was erased"),
    counts.length ? h("div.tally", facts(Object.fromEntries(counts))) : h("p", "Nothing is held."),
    h("h3", "What stays"),
    h("ul.retained", stays.map(retention)),
  ];
}

/** Resolves to the receipt, or to null. @param {object} target A `change_id` or a `thread`. */
export async function redact(target, title, effect) {
  const { receipt } = await read("/company/redact", { ...target, dry_run: true });
  const done = await ask({
    title,
    body: [h("p", `${effect} No rollback brings it back.`), receiptSummary(receipt)],
    confirm: "Redact for good",
    danger: true,
    run: () => write("/company/redact", target),
  });
  if (done) announce("Redacted.");
  return done?.receipt ?? null;
}

export function redactDocument(change_id, name) {
  const effect = "The document goes, with the content of every change to it.";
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
    ids.length > 0 && h("p", ids.join(", ")),
  );
}
