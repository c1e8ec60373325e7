import { integer } from "../core/format.js";
import { posted } from "../core/sources.js";
import { filterBar, isFiltered, nameFilter, owner, ownerFilters } from "../ui/filters.js";
import { PagedList } from "../ui/list.js";
import { link, pageHeader, place, table, time } from "../ui/parts.js";

const COLUMNS = {
  Thread: ({ thread, project_id: project, agent_id: agent }) =>
    link(thread, "conversation", { project, agent, thread }),
  "Project / agent": place,
  "Last message": ({ last_seq }) => `No. ${integer(last_seq)}`,
  Written: (thread) => time(thread.updated_at_millis),
};

export function conversationsView(view) {
  const list = conversationList(view, () => view.parameters, isFiltered(view));
  return [
    pageHeader({ title: "Conversations", lead: "Every thread, the most recently written first." }),
    filterBar(view, () => list.restart(), ownerFilters(), nameFilter("Thread", "thread")),
    list.element,
  ];
}

/** @param {() => {project?, agent?, person?, thread?}} filters */
export function conversationList(view, filters, isFiltered) {
  return new PagedList(view, {
    name: "conversations",
    source: () => posted("/company/conversations/query", { ...owner(filters()), thread: filters().thread }),
    draw: (threads) => table(threads, COLUMNS),
    empty: "A thread appears here once an agent's engine stores a message.",
    isFiltered,
  });
}
