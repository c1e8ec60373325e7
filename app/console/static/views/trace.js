// Where a change or a procedure spread, and containing it.

import { may } from "../core/access.js";
import { read } from "../core/api.js";
import { fromParameters } from "../core/catalog.js";
import { fill, h } from "../core/dom.js";
import { counted, integer, words } from "../core/format.js";
import { actorLink } from "../ui/actors.js";
import { badge } from "../ui/badge.js";
import { action } from "../ui/dialog.js";
import { choice } from "../ui/forms.js";
import { bullets, callout, facts, link, pageHeader, personLink, place, section, table, time } from "../ui/parts.js";
import { resourceLink } from "../ui/resources.js";
import { spreadPicture } from "../ui/spread.js";
import { loaded } from "../ui/states.js";
import { contain, containedNotice } from "./containing.js";

const MOST_LISTED = 200;

export function traceView(view) {
  const resource = fromParameters(view.parameters);
  return [pageHeader({ title: "Trace", parent: resourceLink(resource.id, resource) }), traceSection(view, { resource })];
}

/**
 * @param {{change_id?: string, resource?: object}} origin
 * @param {() => Promise<void>} [onChange] Reads the page again, and has to `reload` this section.
 */
export function traceSection(view, origin, onChange) {
  const outcome = h("div");
  const region = loaded(view, {
    read: async (request) => (await read("/company/trace", { ...origin, limit: MOST_LISTED }, request)).trace,
    draw,
  });

  async function changed(notice) {
    fill(outcome, notice);
    await (onChange ?? region.reload)();
  }

  function draw(trace) {
    const spared = new Set();

    async function offer() {
      const done = await contain({ ...origin, except: [...spared] }, trace.origin.name);
      if (done) await changed(containedNotice(done, () => changed(null)));
    }

    return [
      h("div.line", h("p", summary(trace)), may("company_review") && action("Contain…", offer, "danger")),
      trace.truncated && callout("caution", h("p", "This is not the whole trace: it shows what is nearest to the origin.")),
      untraced(trace),
      trace.session_count > 0 && spreadPicture(trace),
      originFacts(trace.origin),
      trace.changes.length > 0 && [h("h3", "Changes that followed"), changeTable(trace.changes, spared)],
      trace.sessions.length > 0 && [h("h3", "Sessions that were shown it"), sessionTable(trace.sessions)],
    ];
  }

  return Object.assign(section("Where it spread", outcome, region), { reload: region.reload });
}

function summary({ session_count, change_count }) {
  if (!session_count) return "No session is known to have been shown it.";
  const reach = `It reached ${counted(session_count, "session")}, which then proposed ${counted(change_count, "change")}.`;
  return [h("strong", reach), " They may have been influenced."];
}

function untraced({ origin, untraced_agents }) {
  const since = untraced_agents.filter((agent) => agent.last_written_at_millis >= origin.key.at_millis);
  if (!since.length) return null;
  const text = "These agents have since written without naming a session, so their changes cannot all be followed.";
  const item = (agent) => [
    link(place(agent), "review", { verdict: "any", project: agent.project_id, agent: agent.agent_id }),
    ", last ",
    time(agent.last_written_at_millis),
  ];
  return callout("caution", h("div", h("p", text), bullets(since.map(item))));
}

function originFacts({ key, reviewer }) {
  const act = (actor) => actor && [actorLink({ ...actor, subject_id: actor.subject_id ?? undefined }), ", ", time(actor.at_millis)];
  return facts({ "Proposed by": act(key), "Kept by": act(reviewer) });
}

function changeTable(changes, spared) {
  const spare = ({ id, name }) =>
    choice(["Leave it", h("span.unseen", `: ${name}`)], null, {
      onchange: ({ target }) => (target.checked ? spared.add(id) : spared.delete(id)),
    });
  return table(changes, {
    Change: ({ id, kind, name }) => [link(name, "change", { id }), h("span.hint", words(kind))],
    Verdict: ({ verdict }) => badge(verdict),
    "Project / agent": place,
    Session: ({ session_id }) => session_id,
    Depth: ({ depth }) => integer(depth),
    ...(may("company_review") && { Innocent: spare }),
  });
}

function sessionTable(sessions) {
  return table(sessions, {
    Session: ({ session_id }) => session_id,
    Person: ({ user_id }) => personLink(user_id),
    "Project / agent": place,
    Shown: ({ shown_at_millis }) => time(shown_at_millis),
    Depth: ({ depth }) => integer(depth),
  });
}
