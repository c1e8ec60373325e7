import { h } from "../core/dom.js";
import { roleLabel } from "../core/roles.js";
import { fetched } from "../core/sources.js";
import { badge } from "../ui/badge.js";
import { action } from "../ui/dialog.js";
import { filterBar, isFiltered, nameFilter } from "../ui/filters.js";
import { select } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { keyLink, pageHeader, table, time } from "../ui/parts.js";
import { session } from "../core/session.js";
import { issueKey } from "./key-issuing.js";

const COLUMNS = {
  Subject: ({ id, spec }) => [
    keyLink(id, spec.subject_id),
    h("span.hint", id.slice(0, 8), id === session().credentialId && " · signed in"),
  ],
  Status: (credential) => badge(keyStatus(credential)),
  Capabilities: ({ spec }) => {
    const [role, names] = [roleLabel(spec.capabilities), spec.capabilities.join(", ")];
    return role ? [role, h("span.hint", names)] : names;
  },
  Issued: ({ history }) => time(history[0].at_millis),
  Expires: ({ spec }) => expiry(spec),
};
const STATUSES = { "": "Any", active: "Active", expired: "Expired", revoked: "Revoked" };

export function keysView(view) {
  const list = keyList(view, () => view.parameters, isFiltered(view));
  return [
    pageHeader({
      title: "Keys",
      lead: "What agents and people prove themselves with, and what each may do. The newest come first.",
      actions: action("Issue a key…", () => list.after(issueKey()), "primary"),
    }),
    filterBar(view, () => list.restart(), nameFilter("Subject", "subject"), select("Status", "status", STATUSES)),
    list.element,
  ];
}

/** @param {() => {subject?, status?}} filters */
export function keyList(view, filters, isFiltered) {
  return new PagedList(view, {
    name: "keys",
    source: () => fetched("/credentials", { subject_id: filters().subject, status: filters().status, order: "newest" }),
    draw: (credentials) => table(credentials, COLUMNS),
    empty: "None was issued in this name.",
    isFiltered,
  });
}

export function keyStatus({ revoked_at_millis, spec }) {
  if (revoked_at_millis !== null) return "revoked";
  return (spec.expires_at_millis ?? Infinity) <= Date.now() ? "expired" : "active";
}

export function expiry({ expires_at_millis }) {
  return expires_at_millis === null ? "Never" : time(expires_at_millis);
}
