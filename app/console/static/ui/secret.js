// A key's or a webhook's secret, which the service sends once.

import { h } from "../core/dom.js";
import { session } from "../core/session.js";
import { action, ask, tell } from "./dialog.js";
import { input } from "./forms.js";
import { callout } from "./parts.js";

/** However its dialog is closed, a secret that was not copied goes only after a question. */
export async function showSecret(title, secret, remedy = "rotate the key") {
  let isCopied = false;
  const oncopy = () => (isCopied = true);
  const field = input("Secret", "secret", { value: secret, readonly: true, class: "secret", oncopy });
  const outcome = h("span.hint", { role: "status" });

  async function copy() {
    field.querySelector("input").select();
    try {
      await navigator.clipboard.writeText(secret);
      isCopied = true;
      outcome.textContent = "Copied.";
    } catch {
      // Browsers offer no clipboard over plain HTTP.
      outcome.textContent = "It is selected: copy it with the keyboard.";
    }
  }

  // A sign-out takes it off the screen unasked.
  const isAtStake = () => !isCopied && session();
  const onUnload = (event) => isAtStake() && event.preventDefault();
  const warning = callout("caution", "Copy the secret now. It is never shown again.");
  addEventListener("beforeunload", onUnload);
  do await tell(title, warning, field, h("div.actions", action("Copy", copy), outcome));
  while (isAtStake() && !(await mayDiscard(remedy)) && session());
  removeEventListener("beforeunload", onUnload);
}

function mayDiscard(remedy) {
  return ask({
    title: "Discard the secret?",
    body: h("p", `You have not copied it. To get another, you would have to ${remedy}.`),
    dismiss: "Show it again",
    confirm: "Discard",
    danger: true,
    run: async () => true,
  });
}
