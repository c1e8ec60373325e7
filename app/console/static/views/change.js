// One change: what it does, where it spread, and where it came from.

import { read } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { posted } from "../core/sources.js";
import { PagedList } from "../ui/list.js";
import { facts, link, pageHeader, parentLink, personLink, section, separated } from "../ui/parts.js";
import { loaded } from "../ui/states.js";
import { CHANGES, changeCard } from "./change-card.js";
import { transcript } from "./conversation.js";
import { traceSection } from "./trace.js";

export function changeView(view) {
  const origin = { change_id: view.parameters.id };
  const sections = h("div.stack");

  /** A verdict or a redaction draws the card again, and changes what the sections would say. */
  function draw([change]) {
    if (sections.hasChildNodes()) for (const part of sections.children) part.reload();
    else fill(sections, traceSection(view, origin, () => list.refresh()), sourceSection(view, change));
    return changeCard(change, [change], list, { isItsPage: true });
  }

  const list = new PagedList(view, {
    name: "changes",
    source: () => posted(CHANGES, origin),
    draw,
    empty: "It may have been erased with the person it was about.",
  });
  return [pageHeader({ title: "Change", parent: parentLink("Review", "review") }), list.element, sections];
}

function sourceSection(view, change) {
  const region = change.session_id
    ? loaded(view, {
        read: async (request) => (await read("/company/changes/source", { change_id: change.id }, request)).source,
        draw: (source) => drawSource(source, change),
      })
    : h("p.muted", "It was proposed without naming a session.");
  return Object.assign(section("Where it came from", region), { reload: () => region.reload?.() });
}

function drawSource({ session_id, participants, threads }, { project_id: project, agent_id: agent }) {
  const people = participants.length ? separated(participants.map(({ user_id }) => personLink(user_id)), ", ") : null;
  const excerpt = ({ thread, messages }) => [
    h("h3", "Around that time in ", link(thread, "conversation", { project, agent, thread })),
    h("div", transcript(messages)),
  ];
  return [
    facts({ Session: session_id, People: people }),
    threads.length ? threads.map(excerpt) : h("p.muted", "No messages of this session are stored."),
  ];
}
