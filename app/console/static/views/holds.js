import { may } from "../core/access.js";
import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import { fetched } from "../core/sources.js";
import { actorLink } from "../ui/actors.js";
import { action, ask, tell } from "../ui/dialog.js";
import { branching, input, textArea } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { announce, personLink, prose, section, table, time } from "../ui/parts.js";
import { askForTarget, unknownNotice } from "../ui/targets.js";

const HOLDS = "/company/holds";

export function holdsSection(view) {
  const columns = {
    Covers: ({ target }) => covered(target),
    Reason: ({ id, reason }) => [reason, h("span.hint", id)],
    Placed: ({ created_at_millis, placed_by, placed_by_account }) => [
      time(created_at_millis),
      h("span.hint", "by ", actorLink({ credential_id: placed_by, account_id: placed_by_account })),
    ],
  };
  if (may("company_erase")) columns.Actions = (hold) => action("Release…", () => list.after(release(hold)));
  const list = new PagedList(view, {
    name: "holds",
    source: () => fetched(HOLDS),
    draw: (holds) => table(holds, columns),
    empty: "A hold keeps data from every forget, redaction, retention rule and expiry.",
  });
  const placing = may("company_erase") && h("div.actions", action("Place a hold…", () => list.after(place())));
  return section("Legal holds", list.element, placing);
}

function covered(target) {
  if (target.type === "company") return "The whole company";
  if (target.type === "project") return ["The project ", h("bdi", target.project_id)];
  if (target.type === "user") return [personLink(target.user_id), ", in every project"];
  return "A project or a person unknown since a restore";
}

async function place() {
  const asked = await askForTarget({
    title: "Place a legal hold",
    body: [
      branching("Covers", "type", {
        user: ["One person, in every project", input("Person", "user_id", { required: true })],
        project: ["One project", input("Project", "project_id", { required: true })],
        company: ["The whole company"],
      }),
      textArea("Reason", "reason", { required: true, hint: "Agents go on working. Only erasures are stopped." }),
    ],
    confirm: "Place the hold",
    membersOf(values) {
      const { reason, ...target } = Object.fromEntries(values);
      return { target, reason };
    },
    send: (members) => write(HOLDS, members),
  });
  if (asked?.answer.known) announce("The hold is in force.");
  else if (asked) await tell("The hold is in force", unknownNotice(asked.members.target, "It covers nothing that is stored today."));
  return asked;
}

async function release({ id, target, reason }) {
  const done = await ask({
    title: "Release this hold?",
    body: [
      h("p", covered(target)),
      prose(reason),
      h("p.muted", "What is past its retention goes at the next heartbeat, unless another hold covers it."),
    ],
    confirm: "Release",
    danger: true,
    run: () => write(`${HOLDS}/release`, { hold_id: id }),
  });
  if (done) announce(done.released ? "The hold is released." : "The hold had already been released.");
  return done;
}
