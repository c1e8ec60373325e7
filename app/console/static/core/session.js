// Who is signed in. The token lives in this tab's session storage, and nowhere else.

/**
 * @typedef {object} Session
 * @property {string} token
 * @property {string} company
 * @property {string} name
 * @property {string} credentialId
 * @property {boolean} isLogin A login can be ended at the service; a key cannot.
 */

const STORAGE_KEY = `learning-ledger:session:${location.pathname}`;

let current = stored();
let listener = (_expired) => {};

/** @returns {Session | null} */
export function session() {
  return current;
}

/** @param {(expired: Session | null) => void} callback Given the session, if it ran out. */
export function onSessionChange(callback) {
  listener = callback;
}

/** @param {Session} next */
export function beginSession(next) {
  store(next);
  listener(null);
}

export function endSession({ expired }) {
  const ended = current;
  store(null);
  listener(expired ? ended : null);
}

/** Carries on under the new secret of the key that is signed in. */
export function replaceToken(token) {
  store({ ...current, token });
}

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

function store(next) {
  current = next;
  try {
    if (next) sessionStorage.setItem(STORAGE_KEY, JSON.stringify(next));
    else sessionStorage.removeItem(STORAGE_KEY);
  } catch {
    // Storage is switched off, so the session lasts until the page is reloaded.
  }
}
