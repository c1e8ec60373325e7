// What to do in a company whose agents have recorded nothing yet.

import { may } from "../core/access.js";
import { h } from "../core/dom.js";
import { session } from "../core/session.js";
import { action } from "../ui/dialog.js";
import { card, link, section } from "../ui/parts.js";
import { createAccount } from "./accounts.js";
import { issueKey } from "./key-issuing.js";

export function firstSteps() {
  if (!may("credential_admin")) return null;
  const step = (title, text, control) => h("li", h("div.line", h("div", h("strong", title), h("p.muted", text)), control));
  const reference = h("a", { href: "docs", target: "_blank" }, "Open the API reference");
  const steps = h(
    "ol.steps",
    step("Give an agent a key", "It says what the agent may do, and where.", action("Issue a key…", issueKey, "primary")),
    step("Let the agent write with it", "Experiences, procedures and tools then appear here.", reference),
    step("Decide what it remembers", "Notes and lessons wait for your verdict.", link("Go to Review", "review")),
    !session().isLogin &&
      step("Create an account", "Then nobody has to paste a key to sign in.", action("Create an account…", () => createAccount())),
  );
  return section("First steps", card(steps));
}
