// Who is signed in, which is the same in all of a browser's tabs: each tells the others.
//
// Browsers write even session storage to disk. So only a login's token goes there, which is short-
// lived and dies with a sign-out. A key stays in the memory of the open tabs.

/**
 * @typedef {object} Session
 * @property {number} id Tells one sign-in from another with the same key.
 * @property {string} token
 * @property {string} company
 * @property {string} name
 * @property {string} subject Whose key it acts as.
 * @property {string} credentialId
 * @property {string[]} capabilities
 * @property {boolean} isLogin A login can be ended at the service; a key cannot.
 * @property {boolean} [bySso] Whether the login came by single sign-on.
 */

const NAME = `learning-ledger:session:${location.pathname}`;
const OFFER_WAIT_MILLIS = 200;

const tabs = new BroadcastChannel(NAME);
/** A tab that has not yet heard of a session's end may still offer it. */
const endedIds = new Set();
let current = stored();
let listener = (_expired) => {};

tabs.onmessage = ({ data: { type, session: theirs, id } }) => {
  if (type === "ask" && current) tabs.postMessage({ type: "offer", session: current });
  if (type === "offer" && !current && !endedIds.has(theirs.id)) adopt(theirs);
  if (type === "sign-in") adopt(theirs);
  if (type === "sign-out") {
    endedIds.add(id);
    drop(null);
  }
};

/** @returns {Session | null} */
export function session() {
  return current;
}

/**
 * Calls back once it is known whether another tab is signed in, and then at each change.
 * @param {(expired: Session | null) => void} callback Given the session, if it ran out.
 */
export function watchSession(callback) {
  const waiting = setTimeout(() => listener(null), current ? 0 : OFFER_WAIT_MILLIS);
  listener = (expired) => {
    clearTimeout(waiting);
    callback(expired);
  };
  if (!current) tabs.postMessage({ type: "ask" });
}

/** With the `id` of the present session, it carries on under a new token. @param {Session} next */
export function beginSession(next) {
  adopt({ id: Math.random(), ...next });
  tabs.postMessage({ type: "sign-in", session: current });
}

export function endSession({ expired }) {
  const ended = current;
  drop(expired ? ended : null);
  // After an expiry, another tab may have signed in anew.
  tabs.postMessage(expired ? { type: "ask" } : { type: "sign-out", id: ended?.id });
}

function adopt(next) {
  const isSame = next.id === current?.id;
  store(next);
  if (!isSame) listener(null);
}

function drop(expired) {
  if (current) endedIds.add(current.id);
  store(null);
  listener(expired);
}

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(NAME));
  } catch {
    return null;
  }
}

function store(next) {
  current = next;
  try {
    if (next?.isLogin) sessionStorage.setItem(NAME, JSON.stringify(next));
    else sessionStorage.removeItem(NAME);
  } catch {
    // Storage is switched off, so the session lasts only while some tab holds it.
  }
}
