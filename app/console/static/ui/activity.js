// Links to the history of one thing.

import { mayOpen } from "../core/access.js";
import { h } from "../core/dom.js";
import { address } from "../core/router.js";
import { link, separated } from "./parts.js";

/** For a page's header. A role that cannot read the feed gets nothing. */
export function activityLink(filters, text = "Activity") {
  return mayOpen("activity") ? h("a.button", { href: address("activity", filters) }, text) : null;
}

/** In every project, since that is where its freezes hold. */
export function agentLink(agent) {
  return agent && link(h("bdi", agent), "activity", { agent });
}

/** As `place`, with a way to the agent's history. */
export function linkedPlace({ project_id, agent_id }) {
  const names = [project_id && h("bdi", project_id), agentLink(agent_id)];
  return project_id || agent_id ? h("span", separated(names, " / ")) : null;
}
