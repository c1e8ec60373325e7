// A status is a word and a shape as well as a colour.

import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { icon } from "./icons.js";

const LOOKS = [
  ["good", "check", ["active", "succeeded", "accepted", "kept", "enabled"]],
  ["good", "more", ["served"]],
  ["bad", "cross", ["failed", "rejected", "revoked", "disabled", "off", "deleted", "key_revoked"]],
  ["waiting", "clock", ["candidate", "pending", "requested", "pending_or_unknown"]],
  ["caution", "pause", ["suspended", "frozen", "cancellation_requested"]],
  ["caution", "alert", ["incomplete", "unknown_consumption", "over_budget", "expired", "key_expired"]],
  ["neutral", "undo", ["reverted", "restored", "withdrawn"]],
  ["neutral", "cross", ["cancelled"]],
];

export function badge(status) {
  const name = status.toLowerCase();
  const [tone, shape] = lookOf(name);
  return h(`span.badge.${tone}`, icon(shape), words(name));
}

export function toneOf(status) {
  return lookOf(status)[0];
}

function lookOf(status) {
  return LOOKS.find((look) => look[2].includes(status)) ?? ["neutral", "dot"];
}
