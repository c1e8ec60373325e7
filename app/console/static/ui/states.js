// Waiting and failing, which look the same everywhere.

import { fill, focus, focusIsLost, h } from "../core/dom.js";
import { inFormWords } from "../core/wording.js";
import { icon } from "./icons.js";

const WAYS_FORWARD = {
  unreachable: "Check your connection and that the service is running, then try again.",
  invalid_request: "Correct what the message names, then try again.",
  invalid_login: "Check the company, username and password. Five wrong passwords lock their sender out for five minutes.",
  sso_refused: "If starting again does not help, show this to an administrator of your company.",
  sso_unavailable: "Try again in a moment. Keys and passwords work without the provider.",
  unauthorized: "Check that the key is whole, and has not expired or been rotated or revoked.",
  no_role: "Ask an administrator for a key or an account that has it.",
  not_confirmed: "Nothing was erased. Type the name exactly as it is shown.",
  login_rate_limited: "Wait a minute, then try again.",
  rate_limited: "Wait that long, or ask an administrator for a key with a higher limit.",
  company_suspended: "Nothing is lost. Ask whoever operates this service.",
  forbidden: "It may have been revoked or disabled, or belong to another company.",
  record_not_found: "It may have been erased, or the address may be incomplete.",
  revision_conflict: "Refresh to see what is there now, then decide again.",
  invalid_state: "Refresh to see what is there now, then decide again.",
  learning_frozen: "Lift the freeze under Freezes, then try again.",
  legal_hold: "Retention and holds lists the hold and its reason.",
  user_forgotten: "Nothing more can be stored about this person.",
  storage_inconsistency: "Trying again will not help. Run a verification under Integrity.",
  internal_error: "The service's log has the cause, under the request id.",
};

/** The notice for a form. The field that the refusal names is marked, and gets the focus. */
export function formFailure(form, failure) {
  const { label, sentence } = inFormWords(failure.message);
  const isNamed = ({ labels, name }) => label && (labels?.[0]?.textContent === label || name === label.toLowerCase());
  const field = [...form.querySelectorAll(":enabled")].find(isNamed);
  if (!field) return failureNotice(failure);
  field.ariaInvalid = "true";
  form.addEventListener("submit", () => (field.ariaInvalid = null), { once: true });
  field.focus();
  return failureNotice({ ...failure, message: sentence, code: "invalid_request" });
}

export function failureNotice(failure, ...more) {
  return h(
    "div.callout.bad.failure",
    { role: "alert" },
    icon("alert"),
    h(
      "div",
      h("strong", inFormWords(failure.message).sentence),
      h("p", WAYS_FORWARD[failure.code] ?? "Try again in a moment."),
      failure.requestId && h("p.small", `Request ${failure.requestId}`),
      more,
    ),
  );
}

export function placeholder() {
  const bars = [1, 2, 3].map(() => h("span"));
  return h("div.placeholder", h("span.unseen", "Loading…"), bars);
}

/**
 * A region that reads one answer and draws it. Its `reload`, which `draw` gets too, reads it again.
 * With `keepAs`, Back shows the same answer unless something was written since.
 * @param {import("../core/router.js").View} view
 */
export function loaded(view, { read, draw, keepAs = null }) {
  const region = h("div.stack");

  async function load(kept) {
    region.ariaBusy = "true";
    try {
      const answer = kept ?? (await read({ signal: view.signal }));
      if (view.signal.aborted) return;
      if (keepAs) view.remember(keepAs, answer);
      fill(region, draw(answer, reload));
    } catch (failure) {
      if (view.signal.aborted) return;
      fill(region, failureNotice(failure, h("button", { onclick: reload }, "Try again")));
    }
    region.ariaBusy = "false";
  }

  async function reload() {
    await load();
    if (focusIsLost()) focus(region);
  }

  const earlier = view.recall(keepAs);
  fill(region, placeholder());
  view.waitFor(load(earlier?.isCurrent ? earlier.value : null));
  return Object.assign(region, { reload });
}
