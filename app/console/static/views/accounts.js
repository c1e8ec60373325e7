import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import { session } from "../core/session.js";
import { fetched } from "../core/sources.js";
import { badge } from "../ui/badge.js";
import { action, ask } from "../ui/dialog.js";
import { branching, input } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { announce, callout, keyLink, pageHeader, table, time } from "../ui/parts.js";

export function accountsView(view) {
  const isEnabled = (account) => account.disabled_at_millis === null;
  const columns = {
    Username: ({ username }) => username,
    Status: (account) => badge(isEnabled(account) ? "enabled" : "disabled"),
    "Acts as": ({ credential_id }) => keyLink(credential_id),
    Created: ({ history }) => time(history[0].at_millis),
    Actions: (account) =>
      isEnabled(account) && [
        action("Set password…", () => list.after(setPassword(account))),
        action("Disable…", () => list.after(disable(account)), "danger"),
      ],
  };
  const list = new PagedList(view, {
    name: "accounts",
    source: () => fetched("/login-accounts"),
    draw: (accounts) => table(accounts, columns),
    empty: "Create one, so that nobody has to paste a key to sign in.",
  });
  return [
    pageHeader({
      title: "Accounts",
      lead: "A username and a password that act as a key, for as long as that key works.",
      actions: action("Create an account…", () => list.after(createAccount()), "primary"),
    }),
    list.element,
  ];
}

/** @param {string} [credentialId] The key to suggest. */
export async function createAccount(credentialId) {
  const hint = "It is on the key's page, under Advanced.";
  const keyField = input("Key id", "credential_id", { required: true, value: credentialId, hint });
  const keys = {
    own: ["A new administrator key"],
    existing: ["An existing key", keyField],
  };

  function run(values) {
    const { key, ...members } = Object.fromEntries(values);
    return key === "own" ? createWithKey(members) : write("/login-accounts", members);
  }

  const done = await ask({
    title: "Create an account",
    body: [
      input("Username", "username", { required: true }),
      passwordField("Password"),
      branching("Acts as", "key", keys, credentialId ? "existing" : "own"),
    ],
    confirm: "Create",
    run,
  });
  if (done) announce(`${done.account.username} can now sign in.`);
  return done;
}

/** Nobody sees the key's secret, so the password is the only way to use it. */
async function createWithKey(members) {
  const spec = { subject_id: members.username, capabilities: ["credential_admin"], grants: [] };
  const { id, revision } = (await write("/credentials", { spec })).credential;
  try {
    return await write("/login-accounts", { ...members, credential_id: id });
  } catch (failure) {
    // Without an answer, the account may exist and need its key.
    if (failure.code !== "unreachable") {
      await write(`/credentials/${id}/revoke`, { expected_revision: revision }).catch(() => {});
    }
    throw failure;
  }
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

async function disable({ id, username, revision }) {
  const { isLogin, name } = session();
  const done = await ask({
    title: `Disable ${username}?`,
    body: [
      h("p", "Its sessions end, and it can never sign in again. Its key goes on working."),
      isLogin && name === username && callout("bad", "You are signed in with this account."),
    ],
    confirm: "Disable",
    danger: true,
    run: () => write(`/login-accounts/${id}/disable`, { expected_revision: revision }),
  });
  if (done) announce("The account is disabled.");
  return done;
}

function passwordField(label) {
  return input(label, "password", {
    type: "password",
    required: true,
    minlength: 8,
    autocomplete: "new-password",
    hint: "At least 8 characters.",
  });
}
