import { opensAnyPage } from "../core/access.js";
import { ApiError, get, read } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { beginSession } from "../core/session.js";
import { input } from "../ui/forms.js";
import { callout, nameTab } from "../ui/parts.js";
import { brand } from "../ui/shell.js";
import { formFailure } from "../ui/states.js";

/** @param {import("../core/session.js").Session | null} expired The session that just ended. */
export function signInView(expired) {
  nameTab("Sign in");
  const fields = h("div.stack");
  const problem = h("div");
  const submit = h("button.primary", "Sign in");
  const other = h("button.quiet", { type: "button", onclick: switchWay });
  let withKey = expired ? !expired.isLogin : false;

  function drawFields() {
    fill(fields, withKey ? keyField() : accountFields(expired?.isLogin ? expired : null));
    fill(other, withKey ? "Use an account instead" : "Use a key instead");
    fill(problem);
  }

  function switchWay() {
    withKey = !withKey;
    drawFields();
    fields.querySelector("input:invalid").focus();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    fill(problem);
    const values = Object.fromEntries(new FormData(event.target));
    try {
      beginSession(await (withKey ? byKey(values) : byAccount(values)));
    } catch (failure) {
      fill(problem, formFailure(event.target, failure));
    }
    submit.ariaDisabled = null;
  }

  drawFields();
  const ended = "Your session has ended. Sign in to return to where you were.";
  return h(
    "main.sign-in",
    brand(),
    h(
      "form.card.stack",
      { onsubmit },
      h("h1", "Sign in"),
      expired && callout("neutral", ended),
      fields,
      problem,
      submit,
      other,
    ),
  );
}

function accountFields(earlier) {
  const required = true;
  return [
    input("Company", "tenant_id", { required, value: earlier?.company }),
    input("Username", "username", { required, value: earlier?.name, autocomplete: "username" }),
    input("Password", "password", { required, type: "password", autocomplete: "current-password" }),
  ];
}

function keyField() {
  const hint = "It is never stored, so reloading or closing the last tab signs you out.";
  return input("Key", "key", { required: true, type: "password", hint });
}

async function byAccount(members) {
  const { token } = (await read("/login", members, { token: null })).session;
  try {
    return { ...(await identify(token)), name: members.username, isLogin: true };
  } catch (failure) {
    await read("/logout", {}, { token }).catch(() => {});
    throw failure;
  }
}

async function byKey({ key }) {
  const token = key.trim();
  // A browser would refuse to send it, in a way that looks like a network fault.
  if (!/^[!-~]+$/.test(token)) {
    throw new ApiError({ code: "unauthorized", message: "That is not a key." });
  }
  return { ...(await identify(token)), isLogin: false };
}

/** The part of a session that follows from its token. */
async function identify(token) {
  const { id, tenant_id, spec } = (await get("/identity", {}, { token })).credential;
  if (!opensAnyPage(spec.capabilities)) {
    const message = "The console needs the capability company_read, company_audit or credential_admin.";
    throw new ApiError({ code: "no_role", message });
  }
  const { subject_id: subject, capabilities } = spec;
  return { token, company: tenant_id, name: subject, subject, credentialId: id, capabilities };
}
