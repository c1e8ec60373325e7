// What the signed-in role may do. The service decides; this only hides what it would refuse.

import { session } from "./session.js";

const OVERSIGHT = ["company_audit", "company_read", "company_review", "company_erase"];

/** The capability that a page needs, by its path, where that is not `company_read`. */
const PAGES = {
  activity: "company_audit",
  "own-activity": "company_review",
  receipts: "company_audit",
  integrity: "company_audit",
  usage: "company_audit",
  keys: "credential_admin",
  key: "credential_admin",
  accounts: "credential_admin",
  sso: "credential_admin",
  webhooks: "credential_admin",
};

export function may(capability, held = session()?.capabilities ?? []) {
  return held.includes(capability) || (OVERSIGHT.includes(capability) && held.includes("credential_admin"));
}

export function neededFor(path) {
  return PAGES[path] ?? "company_read";
}

export function mayOpen(path) {
  return may(neededFor(path));
}

export function opensAnyPage(held) {
  return may("company_read", held) || may("company_audit", held);
}

export function homePath() {
  return mayOpen("resources") ? "resources" : "integrity";
}
