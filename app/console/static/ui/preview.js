// Confirming a dry run. The real call carries its plan, so it does no more than was shown.

import { read, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { ask } from "./dialog.js";
import { callout } from "./parts.js";

export function dryRun(path, members) {
  return read(path, { ...members, dry_run: true });
}

/**
 * Resolves to the real call's answer, or to null. A preview that went stale is replaced by a new one.
 * @param {object} preview The answer of the dry run.
 * @param {(preview: object) => object} dialogFor The options of `ask`. Its `check` may refuse the form.
 */
export async function confirmPreview(path, members, preview, dialogFor) {
  let outcome = { preview, isSecond: false };
  while (outcome?.preview) {
    const { plan } = outcome.preview;
    const { body, check, ...options } = dialogFor(outcome.preview);

    async function run(values) {
      check?.(values);
      try {
        return { done: await write(path, { ...members, plan }) };
      } catch (failure) {
        if (failure.code !== "revision_conflict") throw failure;
        return { preview: await dryRun(path, members), isSecond: true };
      }
    }

    outcome = await ask({ danger: true, ...options, body: [outcome.isSecond && staleNotice(), body], run });
  }
  return outcome?.done ?? null;
}

function staleNotice() {
  const why = " More was written after the preview that you saw, and it would have been affected too. Here is a new preview.";
  return callout("caution", h("p", { role: "alert" }, h("strong", "Nothing was changed."), why));
}
