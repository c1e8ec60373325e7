// Resources, wherever they are listed or linked.

import { KINDS, beside, toParameters } from "../core/catalog.js";
import { h } from "../core/dom.js";
import { agentLink } from "./activity.js";
import { badge } from "./badge.js";
import { facts, link, personLink, place, table, time } from "./parts.js";

export function resourceLink(text, resource) {
  return link(text, "resource", toParameters(resource));
}

/** Null without an id, so that `facts` leaves it out. */
export function relatedLink(resource, kind, id) {
  return id == null ? null : resourceLink(id, beside(resource, kind, id));
}

export function evidenceLink(text, { resource, kind, id }) {
  return link(text, "evidence", { ...toParameters(resource), type: kind, entry: id });
}

export function resourceTable(entries) {
  const look = ({ title, status, resource }) =>
    JSON.stringify([title, status, toParameters({ ...resource, id: null })]);
  const alike = Map.groupBy(entries, look);
  return table(entries, {
    Title: (entry) => [
      resourceLink(entry.title, entry.resource),
      h(
        "span.hint",
        KINDS.get(entry.resource.kind).singular,
        // Only where nothing else tells two rows apart.
        alike.get(look(entry)).length > 1 && ` · ${entry.resource.id}`,
      ),
    ],
    Status: ({ status, isServed, redacted }) => [badge(status), isServed && [" ", badge("served")], redacted && [" ", badge("redacted")]],
    "Project / agent": ({ resource }) => place(resource.scope ?? {}),
    Owner: ({ resource }) => ownerOf(resource),
    Recorded: (entry) => time(entry.recorded_at_millis),
  });
}

/** Where a resource belongs. It stays in view while the page scrolls. */
export function whereabouts(resource) {
  const { project_id, agent_id, mission_id } = resource.scope ?? {};
  return h(
    "div.whereabouts",
    facts({
      Kind: KINDS.get(resource.kind)?.singular,
      Project: project_id,
      Agent: agentLink(agent_id),
      Mission: mission_id,
      Owner: ownerOf(resource),
    }),
  );
}

function ownerOf({ scope, private_subject_id }) {
  return scope ? (personLink(private_subject_id) ?? "Shared") : "Company";
}
