import { may } from "../core/access.js";
import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import { fetched } from "../core/sources.js";
import { agentLink, linkedPlace } from "../ui/activity.js";
import { actorLink } from "../ui/actors.js";
import { badge } from "../ui/badge.js";
import { action, ask, tell } from "../ui/dialog.js";
import { branching, choice, group, input, row, textArea } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { announce, pageHeader, personLink, table, time } from "../ui/parts.js";
import { dryRun } from "../ui/preview.js";
import { askForTarget, unknownNotice } from "../ui/targets.js";

export const FREEZES = "/company/freezes";

export function freezesView(view) {
  const list = freezeList(view, fetched(FREEZES), "Every agent may learn.");
  return [
    pageHeader({
      title: "Freezes",
      lead: "A freeze stops learning at once. Experiences and messages are still recorded.",
      actions: may("company_review") && action("Freeze…", () => list.after(freeze()), "primary"),
    }),
    list.element,
  ];
}

export function freezeList(view, source, empty) {
  const columns = {
    Covers: ({ target }) => covered(target),
    Mode: ({ mode }) => badge(mode),
    Reason: reasons,
    Set: (freeze) => [time(freeze.created_at_millis), h("span.hint", "by ", setter(freeze))],
    Actions: may("company_review") && ((freeze) => action("Lift…", () => list.after(lift(freeze)))),
  };
  const list = new PagedList(view, {
    name: "freezes",
    source: () => source,
    draw: (freezes) => table(freezes, columns),
    empty,
  });
  return list;
}

/** Whether a freeze holds for a person with one agent. */
export function covers({ target }, learner) {
  if (target.type === "company") return true;
  if (target.type === "agent") return target.agent_id === learner.agent_id;
  return ["user_id", "project_id", "agent_id"].every((member) => target[member] === learner[member]);
}

function covered(target) {
  if (target.type === "company") return "The whole company";
  if (target.type === "agent") return ["The agent ", agentLink(target.agent_id), ", in every project"];
  if (target.type === "learner") return [personLink(target.user_id), " with ", linkedPlace(target)];
  return "An agent or a person unknown since a restore";
}

function setter({ set_by, set_by_account }) {
  return actorLink({ credential_id: set_by, account_id: set_by_account });
}

function reasons({ reason, earlier }) {
  const before = (each) =>
    h("span.hint", "Earlier, ", time(each.created_at_millis), " by ", setter(each), each.reason && `: ${each.reason}`);
  return reason || earlier.length ? [reason, earlier.map(before)] : null;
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

  function membersOf(values) {
    const { mode, reason, ...target } = Object.fromEntries(values);
    return { target, mode, reason: reason || null };
  }

  const ifKnown = async (members) => ((await dryRun(FREEZES, members)).known ? write(FREEZES, members) : null);
  const asked = await askForTarget({ title: "Freeze learning", body, confirm: "Freeze", membersOf, send: ifKnown });
  const done = asked && (asked.answer ?? (await freezeUnknown(asked.members)));
  if (done) announce("The freeze is in force.");
  return done;
}

function freezeUnknown(members) {
  return ask({
    title: "Freeze an unknown name?",
    body: unknownNotice(members.target, "The freeze would stop nothing that is learning today."),
    confirm: "Freeze anyway",
    run: () => write(FREEZES, members),
  });
}

/** Resolves to null if the list is as it was. */
async function lift(freeze) {
  const { id, target, mode } = freeze;

  async function run() {
    try {
      return await write(`${FREEZES}/lift`, { target, mode, freeze_id: id, exact: true });
    } catch (failure) {
      if (failure.code !== "revision_conflict") throw failure;
      return { isSetAgain: true };
    }
  }

  const done = await ask({
    title: "Lift this freeze?",
    body: [
      h("p", covered(target), " ", badge(mode)),
      h("p", reasons(freeze)),
      h("p.muted", "Any other freeze stays in force."),
    ],
    confirm: "Lift",
    run,
  });
  if (done?.isSetAgain) {
    const why = "Someone set it again after this list was read. Read their reason before you lift it.";
    await tell("The freeze stays in force", h("p", why));
  } else if (done) {
    announce(done.lifted ? "The freeze is lifted." : "The freeze had already been lifted.");
  }
  return done;
}
