// The way to a company's provider and back. The tab remembers where it was.

import { ApiError, read } from "./api.js";

const PLACE = `learning-ledger:place:${location.pathname}`;
const ARRIVAL = /^#\/signing-in\?(.*)$/s;

export async function leaveForProvider(company) {
  const { authorization_url } = await read("/login/sso", { tenant_id: company }, { token: null });
  inStorage((storage) => storage.setItem(PLACE, location.hash));
  location.assign(authorization_url);
}

/** What the service put in the address, if it sent the browser here. It leaves the address. */
export function takeArrival() {
  const found = ARRIVAL.exec(location.hash);
  if (!found) return null;
  const place = inStorage((storage) => storage.getItem(PLACE));
  inStorage((storage) => storage.removeItem(PLACE));
  history.replaceState(null, "", place || "#/");
  return Object.fromEntries([...new URLSearchParams(found[1])].filter(([, value]) => value));
}

/** The login's session, or null if the browser is on its way to the provider. */
export async function arrive({ company, error, callback, state, code, iss }) {
  if (company) return leaveForProvider(company).then(() => null);
  if (error || !state || !code) {
    // Anyone can write such a link, so nothing of it is shown but a word.
    const reason = /^[a-z_]{1,40}$/.test(error ?? "") ? ` It said ${error}.` : "";
    throw new ApiError({ code: "sso_refused", message: `The provider did not sign you in.${reason}` });
  }
  return (await read("/login/sso/finish", { callback, state, code, iss }, { token: null })).session;
}

function inStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // Storage is switched off, so the way back leads to the first page.
  }
}
