import { ApiError, cutShort, lines, read } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { download } from "../core/download.js";
import { counted, integer } from "../core/format.js";
import { session } from "../core/session.js";
import { action } from "../ui/dialog.js";
import { input } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { advanced, callout, card, code, pageHeader, section, table } from "../ui/parts.js";
import { failureNotice } from "../ui/states.js";

// More than the service takes, so that it refuses a longer file and the browser need not read it.
const MOST_BYTES_READ = 2 ** 21;
const TOO_LARGE = { code: "invalid_request", message: "checkpoint: is not a checkpoint, which is a few lines of text" };

export function integrityView(view) {
  const lead = "Find out whether anything was altered behind the service's back.";
  return [
    pageHeader({ title: "Integrity", lead }),
    section("Verification", verification(view)),
    section("Checkpoint", checkpoint()),
  ];
}

function verification(view) {
  const hint = "Optional. With one, it also shows that nothing was cut off or put back since.";
  const file = input("An earlier checkpoint", "checkpoint", { type: "file", hint });
  const outcome = h("div.stack", { "aria-live": "polite" });
  const button = h("button.primary", { onclick: () => (running ? running.abort() : run()) }, "Verify");
  let running = null;

  async function run() {
    running = new AbortController();
    const signal = AbortSignal.any([running.signal, view.signal]);
    const bar = h("progress", { "aria-label": "Verification" });
    const count = h("p.hint", { "aria-hidden": "true" }, "Starting…");
    fill(outcome, h("div", bar, count));
    fill(button, "Stop");

    function onProgress({ done, total }) {
      Object.assign(bar, { max: total || 1, value: done });
      fill(count, `${integer(done)} of ${counted(total, "row")} read`);
    }

    try {
      const note = (await file.querySelector("input").files[0]?.slice(0, MOST_BYTES_READ).text()) ?? null;
      fill(outcome, findings(await verify(note, signal, onProgress), note !== null));
    } catch (failure) {
      const stopped = callout("neutral", "Stopped before the end, so it shows nothing.");
      fill(outcome, signal.aborted ? stopped : failureNotice(failure.status === 413 ? new ApiError(TOO_LARGE) : failure));
    }
    running = null;
    fill(button, "Verify");
  }

  const about = "Checks every chain and every stored row. Agents go on working meanwhile.";
  return card(h("p", about), file, h("div.actions", button), outcome);
}

async function verify(checkpoint, signal, onProgress) {
  for await (const { value } of lines("/company/ledger/verify", { checkpoint }, { signal })) {
    if (value.report) return value.report;
    onProgress(value.progress);
  }
  throw cutShort("The verification");
}

function findings(report, hasCheckpoint) {
  const { ok, chains, rows, erased_rows, problems } = report;
  const sound = hasCheckpoint ? "The ledger is sound, and agrees with the checkpoint." : "The ledger is sound.";
  const erased = erased_rows > 0 ? ` Forgetting accounts for ${counted(erased_rows, "erased row")}.` : "";
  const columns = {
    Item: ({ item }) => item,
    Problem: ({ reason }) => reason,
    "What to do": ({ advice }) => advice,
  };
  return [
    callout(
      ok ? "good" : "bad",
      icon(ok ? "check" : "alert"),
      h(
        "div",
        h("strong", ok ? sound : "Verification failed."),
        h("p", `Checked ${counted(rows, "ledger row")} on ${counted(chains, "chain")}.${erased}`),
        !ok && h("p", "Keep a copy of the database as it is, and tell whoever operates it."),
      ),
    ),
    problems.length > 0 && table(problems, columns),
    advanced(report),
  ];
}

function checkpoint() {
  const outcome = h("div.stack", { "aria-live": "polite" });

  async function save() {
    const { note, size, verifier_key } = (await read("/company/ledger/checkpoint")).checkpoint;
    download(`checkpoint-${session().company}-${size}.txt`, [note]);
    const text = `Saved. It covers ${counted(size, "ledger row")}. This public key checks its signature:`;
    fill(outcome, h("p", text), code(verifier_key));
  }

  const about =
    "A signed statement of all that the ledger holds now. " +
    "Keep it where the database's operators cannot change it.";
  return card(h("p", about), h("div.actions", action("Download a checkpoint", save)), outcome);
}
