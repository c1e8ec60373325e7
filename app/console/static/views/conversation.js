import { may } from "../core/access.js";
import { read } from "../core/api.js";
import { withoutBlobs } from "../core/blobs.js";
import { h } from "../core/dom.js";
import { integer } from "../core/format.js";
import { badge } from "../ui/badge.js";
import { action } from "../ui/dialog.js";
import { redact } from "../ui/erasure.js";
import { PagedList } from "../ui/list.js";
import { advanced, pageHeader, parentLink, personLink, place, prose, readable, time } from "../ui/parts.js";
import { attachment, calledTools, holdsItem, spokenItem } from "./item.js";

/** By `who`: the line that names the speaker, and what they said. */
const SPEAKERS = {
  user: ({ owner, text, data }) => [
    personLink(owner) ?? "User",
    [text && prose(text), data?.files.map((file) => attachment("File", file))],
  ],
  assistant: ({ text, data }) => [
    "Assistant",
    [text && prose(text), data?.calls.map(({ tool, input }) => attachment(`Calls ${tool}`, input))],
  ],
  tool: ({ data }) =>
    "error" in data
      ? [h("span.bad", `${data.tool} failed`), readable(data.error)]
      : [`${data.tool} answered`, readable(data.result)],
  summary: ({ text, data }) => [`Summary up to message ${integer(data.upTo)}`, prose(text)],
};

export function conversationView(view) {
  const { project: project_id, agent: agent_id, thread: name } = view.parameters;
  const thread = { project_id, agent_id, thread: name };

  async function source(cursor, signal) {
    const members = { ...thread, after_seq: cursor ?? 0 };
    const { messages, more } = await read("/company/conversations/read", members, { signal });
    return { items: messages, next_cursor: more ? messages.at(-1).seq : null };
  }

  const list = new PagedList(view, {
    name: "messages",
    source: () => source,
    draw: (rows) => transcript(rows, may("company_erase") && eraseOne),
    empty: "The thread was erased, or never existed.",
  });

  function eraseOne({ seq }) {
    const effect = "It goes, with the summaries that cover it.";
    return list.after(redact({ message: { ...thread, seq } }, `Redact message ${integer(seq)}?`, effect));
  }

  async function erase() {
    const effect = "Every message of the thread goes, whoever wrote it.";
    if (await redact({ thread }, `Redact “${name}”?`, effect)) await list.refresh();
  }

  return [
    pageHeader({
      title: name,
      parent: parentLink("Conversations", "conversations"),
      lead: place(thread),
      actions: may("company_erase") && action("Redact…", erase, "danger"),
    }),
    list.element,
  ];
}

export function transcript(rows, erase = null) {
  const tools = calledTools(rows);
  const withoutItems = rows.map((row) => (holdsItem(row) ? { ...row, data: withoutBlobs(row.data) } : row));
  return [h("ol.messages", rows.map((row) => message(row, tools, erase))), advanced(withoutItems)];
}

function message(row, tools, erase) {
  const [speaker, content] = holdsItem(row) ? spokenItem(row, tools) : SPEAKERS[row.who](row);
  const when = h("span.hint", `No. ${integer(row.seq)} · `, time(row.recorded_at_millis));
  const isWithdrawn = "withdrawn_at_millis" in row;
  return h(
    "li",
    { "data-row": true, "data-who": row.who, "data-withdrawn": isWithdrawn },
    h("div.line", h("strong", speaker), when),
    isWithdrawn && h("p.hint", badge("withdrawn"), " ", time(row.withdrawn_at_millis), ". The agent no longer reads it."),
    content,
    erase && h("div.actions", action("Redact this message…", () => erase(row), "quiet")),
  );
}
