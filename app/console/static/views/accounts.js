import { get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { ROLES } from "../core/roles.js";
import { session } from "../core/session.js";
import { fetched } from "../core/sources.js";
import { shownUsername } from "../ui/actors.js";
import { badge } from "../ui/badge.js";
import { action, ask } from "../ui/dialog.js";
import { branching, input, passwordField, roleBranches } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { announce, callout, keyLink, link, pageHeader, table, time } from "../ui/parts.js";

export function accountsView(view) {
  const { id } = view.parameters;
  const one = async (_, signal) => {
    const { account } = await get(`/login-accounts/${encodeURIComponent(id)}`, {}, { signal });
    return { items: [account], next_cursor: null };
  };
  const columns = {
    Username: shownUsername,
    Status: ({ status }) => [badge(status), status.startsWith("key_") && h("span.hint", "It cannot sign in.")],
    "Signs in by": ({ sso }) => (sso ? ["Single sign-on", h("span.hint", sso.roles.join(", ") || "no role")] : "Password"),
    "Acts as": ({ credential_id }) => keyLink(credential_id),
    Created: ({ history }) => time(history[0].at_millis),
    Actions: (account) => [
      account.status === "enabled" && !account.sso && action("Set password…", () => list.after(setPassword(account))),
      account.status !== "disabled" && action("Disable…", () => list.after(disable(account)), "danger"),
    ],
  };
  const list = new PagedList(view, {
    name: "accounts",
    source: () => (id ? one : fetched("/login-accounts")),
    draw: (accounts) => table(accounts, columns),
    empty: "Create one, so that nobody has to paste a key to sign in.",
  });
  return [
    pageHeader({
      title: id ? "Account" : "Accounts",
      parent: id && link("Accounts", "accounts"),
      lead: "A username and a password that act as a key, for as long as that key works.",
      actions: !id && action("Create an account…", () => list.after(createAccount()), "primary"),
    }),
    list.element,
  ];
}

/** @param {string} [credentialId] The key to suggest. */
export async function createAccount(credentialId) {
  const hint = "It is on the key's page, under Advanced.";
  const keyField = input("Key id", "credential_id", { required: true, value: credentialId, hint });
  const keys = {
    "": ["Choose…"],
    ...roleBranches(),
    existing: ["An existing key", keyField],
  };

  function run(values) {
    const { key, ...members } = Object.fromEntries(values);
    const spec = { subject_id: members.username, capabilities: ROLES[key]?.capabilities, grants: [] };
    return write("/login-accounts", key === "existing" ? members : { ...members, spec });
  }

  const done = await ask({
    title: "Create an account",
    body: [
      input("Username", "username", { required: true }),
      passwordField("Password"),
      branching("Acts as", "key", keys, credentialId ? "existing" : ""),
    ],
    confirm: "Create",
    run,
  });
  if (done) announce(`${done.account.username} can now sign in.`);
  return done;
}

async function setPassword({ id, username, revision }) {
  const done = await ask({
    title: `Set the password of ${username}`,
    body: [h("p", "Every session of the account ends."), passwordField("New password")],
    confirm: "Set password",
    run: (values) =>
      write(`/login-accounts/${id}/password`, {
        expected_revision: revision,
        password: values.get("password"),
      }),
  });
  if (done) announce("The password is set.");
  return done;
}

async function disable({ id, username, revision, sso }) {
  const { isLogin, name } = session();
  const done = await ask({
    title: `Disable ${username}?`,
    body: [
      h("p", "Its sessions end, and it can never sign in again. ", sso ? "To shut them out for a while, do so at the provider." : "Its key is left as it is."),
      isLogin && name === username && callout("bad", "You are signed in with this account."),
    ],
    confirm: "Disable",
    danger: true,
    run: () => write(`/login-accounts/${id}/disable`, { expected_revision: revision }),
  });
  if (done) announce("The account is disabled.");
  return done;
}
