import { read } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { dateAndTime, integer, words } from "../core/format.js";
import { posted } from "../core/sources.js";
import { actorLink } from "../ui/actors.js";
import { action, tell } from "../ui/dialog.js";
import { receiptDownload, receiptSummary } from "../ui/erasure.js";
import { filterBar, isFiltered, nameFilter } from "../ui/filters.js";
import { PagedList } from "../ui/list.js";
import { advanced, card, code, pageHeader, section, table } from "../ui/parts.js";

const COLUMNS = {
  Erasure: ({ type, id }) => [words(type), h("span.hint", id)],
  When: (receipt) => dateAndTime(receipt.created_at_millis),
  By: ({ actor }) => (actor.credential_id ? actorLink(actor) : "The heartbeat"),
  "Rows erased": ({ deleted }) => integer(Object.values(deleted).reduce((sum, count) => sum + count, 0)),
  Actions: (receipt) => [action("Open…", () => open(receipt)), receiptDownload(receipt, "Download")],
};

export function receiptsView(view) {
  const empty = "Each forget, redaction and run of the retention rules leaves one.";
  const list = receiptList(view, () => view.parameters.person, empty, isFiltered(view));
  const lead = "Signed proof of each erasure, newest first. A receipt names nobody who was forgotten, but their name finds it.";
  return [
    pageHeader({ title: "Receipts", lead }),
    filterBar(view, () => list.restart(), nameFilter("Person", "person")),
    list.element,
    section("Checking a receipt", checking()),
  ];
}

/** @param {() => string | undefined} person */
export function receiptList(view, person, empty, isFiltered) {
  return new PagedList(view, {
    name: "receipts",
    source: () => posted("/company/receipts/query", { user_id: person() }),
    draw: (receipts) => table(receipts, COLUMNS),
    empty,
    isFiltered,
  });
}

function open(receipt) {
  const title = `${words(receipt.type)} of ${dateAndTime(receipt.created_at_millis)}`;
  return tell(title, h("p", receiptDownload(receipt)), receiptSummary(receipt), advanced(receipt));
}

function checking() {
  const outcome = h("div.stack", { "aria-live": "polite" });

  async function show() {
    const { verifier_key } = (await read("/company/ledger/checkpoint")).checkpoint;
    fill(outcome, code(`learning-ledger receipt verify FILE --key '${verifier_key.replaceAll("'", "'\\''")}'`));
  }

  const about = "Whoever has the file and the company's public key can check it, with no access to the service.";
  return card(h("p", about), h("div.actions", action("Show the command", show)), outcome);
}
