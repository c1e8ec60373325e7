import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import { beginSession, session } from "../core/session.js";
import { ask } from "./dialog.js";
import { input, passwordField } from "./forms.js";
import { announce } from "./parts.js";

export async function changeOwnPassword() {
  const signedIn = session();

  async function run(values) {
    const { token } = (await write("/login/password", Object.fromEntries(values))).session;
    // Whoever signed out meanwhile stays signed out.
    if (session()?.id === signedIn.id) beginSession({ ...signedIn, token });
    return true;
  }

  const done = await ask({
    title: "Change your password",
    body: [
      h("p", "You stay signed in here, and are signed out everywhere else."),
      input("Current password", "current_password", { type: "password", required: true, autocomplete: "current-password" }),
      passwordField("New password", "new_password"),
    ],
    confirm: "Change password",
    run,
  });
  if (done) announce("Your password is changed.");
}
