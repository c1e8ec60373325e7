import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import { integer } from "../core/format.js";
import { action } from "../ui/dialog.js";
import { redact } from "../ui/erasure.js";
import { PagedList } from "../ui/list.js";
import { advanced, pageHeader, parentLink, personLink, place, prose, readable, time } from "../ui/parts.js";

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
    draw: (messages) => [h("ol.messages", messages.map(message)), advanced(messages)],
    empty: "The thread was erased, or never existed.",
  });

  async function erase() {
    const effect = "Every message of the thread goes, whoever wrote it.";
    if (await redact({ thread }, `Redact “${name}”?`, effect)) await list.refresh();
  }

  return [
    pageHeader({
      title: name,
      parent: parentLink("Conversations", "conversations"),
      lead: place(thread),
      actions: action("Redact…", erase, "danger"),
    }),
    list.element,
  ];
}

function message(row) {
  const [speaker, content] = SPEAKERS[row.who](row);
  const when = h("span.hint", `No. ${integer(row.seq)} · `, time(row.recorded_at_millis));
  return h(
    "li",
    { "data-row": true, "data-who": row.who },
    h("div.line", h("strong", speaker), when),
    content,
  );
}

function attachment(label, value) {
  return h("div.attachment", h("p.hint", label), readable(value));
}
