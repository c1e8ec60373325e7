import { opensAnyPage } from "../core/access.js";
import { ApiError, get, read } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { beginSession } from "../core/session.js";
import { arrive, leaveForProvider } from "../core/sso.js";
import { input } from "../ui/forms.js";
import { callout, nameTab } from "../ui/parts.js";
import { brand } from "../ui/shell.js";
import { failureNotice, formFailure } from "../ui/states.js";

const WAYS = {
  account: { offer: "Use an account instead", fields: accountFields, signIn: byAccount },
  sso: { offer: "Use single sign-on", fields: companyField, signIn: ({ tenant_id }) => leaveForProvider(tenant_id) },
  key: { offer: "Use a key instead", fields: keyField, signIn: byKey },
};

/**
 * @param {import("../core/session.js").Session | null} expired The session that just ended.
 * @param {{company?: string, failure: Error} | null} [failed] A single sign-on that did not work.
 */
export function signInView(expired, failed = null) {
  nameTab("Sign in");
  const fields = h("div.stack");
  const problem = h("div");
  const submit = h("button.primary", "Sign in");
  const others = h("div.other-ways");
  const earlier = failed ?? (expired?.isLogin ? expired : null);
  let way = WAYS.account;
  if (expired && !expired.isLogin) way = WAYS.key;
  if (failed || expired?.bySso) way = WAYS.sso;

  function drawFields() {
    const offer = (other) => h("button.quiet", { type: "button", onclick: () => switchTo(other) }, other.offer);
    fill(fields, way.fields(earlier));
    fill(others, Object.values(WAYS).filter((other) => other !== way).map(offer));
    fill(problem);
  }

  function switchTo(other) {
    way = other;
    drawFields();
    (fields.querySelector("input:invalid") ?? submit).focus();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    fill(problem);
    try {
      const next = await way.signIn(Object.fromEntries(new FormData(event.target)));
      if (next) beginSession(next);
    } catch (failure) {
      fill(problem, formFailure(event.target, failure));
    }
    submit.ariaDisabled = null;
  }

  drawFields();
  if (failed) fill(problem, failureNotice(failed.failure));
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
      others,
    ),
  );
}

/** Takes up a single sign-on that the service has sent here. Gives what went wrong, if anything. */
export async function signInOnArrival(arrival) {
  try {
    const login = await arrive(arrival);
    if (login) beginSession({ ...(await identify(login.token)), name: login.account.username, isLogin: true, bySso: true });
    return null;
  } catch (failure) {
    return { company: arrival.company, failure };
  }
}

function companyField(earlier) {
  return input("Company", "tenant_id", { required: true, value: earlier?.company });
}

function accountFields(earlier) {
  const required = true;
  return [
    companyField(earlier),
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
