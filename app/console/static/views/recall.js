// What an agent would recall for a question.

import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, decimal, integer } from "../core/format.js";
import { decoded, jsonExcerpt } from "../ui/excerpts.js";
import { owner } from "../ui/filters.js";
import { bullets, callout, link, place, prose, section, separated, time } from "../ui/parts.js";
import { loaded } from "../ui/states.js";
import { valueTitle } from "../ui/values.js";

const RANKINGS = {
  words: "Ranked by words alone, so a synonym or a paraphrase is not found.",
  words_and_meaning: "Ranked by words and by meaning.",
};
/** By source: its noun, and the name of what a `ref` points to. */
const SOURCES = {
  notes: ["Note", ({ name }) => name],
  lessons: ["Lesson", ({ id }) => id],
  values: ["Value", valueTitle],
  messages: [
    "Message",
    ({ thread, seq }, { project, agent }) => [`No. ${integer(seq)} of `, link(thread, "conversation", { project, agent, thread })],
  ],
};

/** For the question and the filters that the view has now. */
export function recalled(view) {
  const asked = { ...view.parameters };
  const { question, table, project, agent, person } = asked;
  if (table && !Object.hasOwn(SOURCES, table)) {
    return callout("neutral", h("p", "An agent recalls notes, lessons, values and messages. Choose another kind."));
  }
  if (!project || !agent) return section("Which agent?", agentChoice(view, asked));
  const members = { ...owner(asked), query: question, sources: table ? [table] : null };
  const answer = loaded(view, {
    read: (options) => read("/company/recall", members, options),
    draw: (found) => ranking(found, asked),
  });
  return section(`What ${agent} would recall ${person ? `for ${person}` : "with no person named"}`, answer);
}

function agentChoice(view, asked) {
  const choice = (each) => link(place(each), "memory", { ...asked, project: each.project_id, agent: each.agent_id });
  return loaded(view, {
    read: (options) => read("/company/agents/query", { project_id: asked.project }, options),
    draw: ({ page }) => [
      h("p.muted", "Each agent has a memory of its own. Give a project and an agent above."),
      bullets(page.items.filter(({ agent_id }) => !asked.agent || agent_id === asked.agent).map(choice)),
    ],
  });
}

function ranking({ items, more, ranked_by }, asked) {
  const count = more ? `The best ${integer(items.length)} of more` : counted(items.length, "result");
  const causes = asked.person
    ? "Names are exact, and memory that is switched off is not recalled."
    : "Give a person to search what the agent holds on them.";
  return [
    h("p.muted", { role: "status" }, items.length ? `${count}. ` : "Nothing is recalled. ", RANKINGS[ranked_by]),
    items.length ? h("ol.ranking", items.map((item, index) => result(item, index, asked))) : h("p", causes),
  ];
}

function result({ source, ref, text, score, at_millis }, index, asked) {
  const [noun, name] = SOURCES[source];
  return h(
    "li.card",
    { "data-row": true },
    h(
      "div.line",
      h("strong", h("span.muted", `${index + 1}. ${noun}`), " ", name(ref, asked)),
      h("span.hint", separated([`score ${decimal(score)}`, time(at_millis)])),
    ),
    source === "values" ? jsonExcerpt(decoded(text)) : prose(text),
  );
}
