// Who did something: the account, if it was done through a login, or else the key.

import { may } from "../core/access.js";
import { get, writeCount } from "../core/api.js";
import { fill } from "../core/dom.js";
import { session } from "../core/session.js";
import { keyLink, link } from "./parts.js";

let known = { era: null, usernames: new Map() };

/** @param {{credential_id: string, subject_id?: string, account_id?: string}} actor */
export function actorLink({ credential_id, subject_id, account_id }) {
  if (account_id) return accountLink(account_id);
  return [null, "restore"].includes(credential_id) ? "a restore" : keyLink(credential_id, subject_id);
}

/** @param {string} author A key's id, a colon, and its subject. */
export function authorLink(author, account_id) {
  const colon = author.indexOf(":");
  return actorLink({ credential_id: author.slice(0, colon), subject_id: author.slice(colon + 1), account_id });
}

/** Records hold only the account's id, so the link gets its name a moment later. */
function accountLink(id) {
  const element = link(`account ${id.slice(0, 8)}`, "accounts", { id });
  if (may("credential_admin")) usernameOf(id).then((username) => username && fill(element, username));
  return element;
}

/** A forgotten person's account has their tombstone in place of a name. */
export function shownUsername({ id, username }) {
  return username.endsWith(`:${id}`) ? "A forgotten person" : username;
}

function usernameOf(id) {
  // Any write may have been a forget, which takes the name away.
  const era = `${session()?.id} ${writeCount()}`;
  if (known.era !== era) known = { era, usernames: new Map() };
  const { usernames } = known;
  if (!usernames.has(id)) {
    const reading = get(`/login-accounts/${id}`).then(({ account }) => shownUsername(account));
    usernames.set(id, reading.catch(() => void usernames.delete(id)));
  }
  return usernames.get(id);
}
