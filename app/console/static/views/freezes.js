import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import { fetched } from "../core/sources.js";
import { badge } from "../ui/badge.js";
import { action, ask } from "../ui/dialog.js";
import { branching, choice, group, input, row, textArea } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { announce, keyLink, pageHeader, personLink, place, table, time } from "../ui/parts.js";

export function freezesView(view) {
  const columns = {
    Covers: ({ target }) => covered(target),
    Mode: ({ mode }) => badge(mode),
    Reason: ({ reason }) => reason,
    Set: (freeze) => [time(freeze.created_at_millis), h("span.hint", "by ", keyLink(freeze.set_by))],
    Actions: (freeze) => action("Lift…", () => list.after(lift(freeze))),
  };
  const list = new PagedList(view, {
    name: "freezes",
    source: () => fetched("/company/freezes"),
    draw: (freezes) => table(freezes, columns),
    empty: "Every agent may learn.",
  });
  return [
    pageHeader({
      title: "Freezes",
      lead: "A freeze stops learning at once. Experiences and messages are still recorded.",
      actions: action("Freeze…", () => list.after(freeze()), "primary"),
    }),
    list.element,
  ];
}

function covered(target) {
  if (target.type === "company") return "The whole company";
  if (target.type === "agent") return `The agent ${target.agent_id}, in every project`;
  return [personLink(target.user_id), " with ", place(target)];
}

async function freeze() {
  const name = (label, member) => input(label, member, { required: true });
  const mode = (label, value, hint) =>
    choice(label, "mode", { type: "radio", value, hint, checked: value === "frozen" });
  const body = [
    branching("Covers", "type", {
      agent: ["One agent, in every project", name("Agent", "agent_id")],
      learner: [
        "One person, with one agent",
        row(name("Person", "user_id"), name("Project", "project_id"), name("Agent", "agent_id")),
      ],
      company: ["The whole company"],
    }),
    group(
      "Mode",
      mode("Frozen", "frozen", "Nothing new is learned. What was learned is still used."),
      mode("Off", "off", "Nothing new is learned, and what was learned is withheld."),
    ),
    textArea("Reason", "reason", { hint: "Optional." }),
  ];

  function run(values) {
    const { mode, reason, ...target } = Object.fromEntries(values);
    return write("/company/freezes", { target, mode, reason: reason || null });
  }

  const done = await ask({ title: "Freeze learning", body, confirm: "Freeze", run });
  if (done) announce("The freeze is in force.");
  return done;
}

async function lift({ target, mode }) {
  const done = await ask({
    title: "Lift this freeze?",
    body: [h("p", covered(target), " ", badge(mode)), h("p.muted", "Any other freeze stays in force.")],
    confirm: "Lift",
    run: () => write("/company/freezes/lift", { target, mode }),
  });
  if (done) announce("The freeze is lifted.");
  return done;
}
