import { may } from "../core/access.js";
import { get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { integer, words } from "../core/format.js";
import { action, ask, tell } from "../ui/dialog.js";
import { receiptDownload, receiptSummary } from "../ui/erasure.js";
import { input, row, select } from "../ui/forms.js";
import { announce, callout, card, facts, pageHeader, section, table } from "../ui/parts.js";
import { dryRun } from "../ui/preview.js";
import { loaded } from "../ui/states.js";
import { askForTarget, unknownNotice } from "../ui/targets.js";
import { holdsSection } from "./holds.js";

const RETENTION = "/company/retention";
const RUN = `${RETENTION}/run`;

const EFFECTS = {
  messages: "They go, with the summaries that cover them.",
  history: "Decided changes lose their content. Documents stay whole.",
  documents: "Those that nobody has written since go, with their history.",
  exposures: "The record of what each session was shown goes.",
};

export function retentionView(view) {
  const lead = "How long records are kept, and what must not be erased for now.";
  return [
    pageHeader({ title: "Retention and holds", lead }),
    section("Rules", loaded(view, { read: (options) => get(RETENTION, {}, options), draw: rules })),
    holdsSection(view),
  ];
}

function rules(standing, reload) {
  const editing = (label, work, style) => action(label, async () => (await work()) && reload(), style);
  const columns = {
    Records: ({ type }) => [words(type), h("span.hint", EFFECTS[type])],
    "Kept for": ({ days }) => `${days} ${Number(days) === 1 ? "day" : "days"}`,
    Project: ({ project_id }) => name(project_id),
    Agent: ({ agent_id }) => name(agent_id),
  };
  if (may("company_erase")) {
    columns.Actions = (rule) => [
      editing("Change…", () => edit(standing, rule)),
      editing("Remove…", () => remove(standing, rule)),
    ];
  }
  const hasRules = standing.rules.length > 0;
  const order = "The rule that names more decides. Between a project's and an agent's, the longer does.";
  return [
    hasRules ? h("div.list", h("div.rows", table(standing.rules, columns))) : card(h("p", "There is no rule, so everything is kept.")),
    standing.rules.length > 1 && h("p.hint", order),
    may("company_erase") &&
      h("div.actions", editing("Add a rule…", () => edit(standing), "primary"), hasRules && action("Run now…", run)),
  ];
}

function name(text) {
  return text == null ? h("span.muted", "Any") : h("bdi", text);
}

function without({ rules }, ...leaving) {
  const isSame = (one, other) => ["type", "project_id", "agent_id"].every((member) => one[member] === other[member]);
  return rules.filter((rule) => !leaving.some((each) => each && isSame(rule, each)));
}

async function edit(standing, old = null) {
  const types = Object.fromEntries(standing.types.map((type) => [type, words(type)]));
  const optional = (label, member) => input(label, member, { value: old?.[member], hint: "Empty for any." });
  const rulesWith = ({ exact, ...rule }) => [...without(standing, old, rule), rule];
  const asked = await askForTarget({
    title: old ? "Change a rule" : "Add a rule",
    body: [
      row(
        select("Records", "type", types, { value: old?.type ?? "messages" }),
        input("Days", "days", { type: "number", step: "any", required: true, value: old?.days }),
      ),
      row(optional("Project", "project_id"), optional("Agent", "agent_id")),
    ],
    confirm: "Preview",
    membersOf: (values) => ({
      type: values.get("type"),
      days: Number(values.get("days")),
      project_id: values.get("project_id") || null,
      agent_id: values.get("agent_id") || null,
    }),
    send: (members) => dryRun(RETENTION, { rules: rulesWith(members), exact: members.exact }),
  });
  if (!asked) return null;
  const { members, answer } = asked;
  const unknown = !answer.known && unknownNotice(members, "The rule would cover nothing that is stored today.");
  const effect = h("p", h("strong", `${words(members.type)}, after ${members.days} days. `), EFFECTS[members.type]);
  return save(standing, answer, "Save this rule?", [effect, unknown]);
}

async function remove(standing, rule) {
  const answer = await dryRun(RETENTION, { rules: without(standing, rule) });
  return save(standing, answer, "Remove this rule?", h("p", "Its records fall to a wider rule, if there is one."));
}

/** Resolves to null if the rules are as they were. */
async function save({ revision }, { rules, preview }, title, about) {
  async function run() {
    try {
      return await write(RETENTION, { rules, expected_revision: revision, exact: true });
    } catch (failure) {
      if (failure.code !== "revision_conflict") throw failure;
      return { isStale: true };
    }
  }

  const body = [about, counts(preview, "What the rules would erase at the next heartbeat")];
  const done = await ask({ title, body, confirm: "Save the rules", danger: erasesAny(preview), run });
  if (done?.isStale) await tell("Nothing was saved", h("p", "Someone changed the rules after this page read them."));
  else if (done) announce("The rules are saved.");
  return done;
}

async function run() {
  const preview = await dryRun(RUN, {});
  const body = counts(preview, "What will be erased");
  if (!erasesAny(preview)) return tell("Nothing to erase", body);
  const done = await ask({
    title: "Apply the rules now?",
    body,
    confirm: "Erase for good",
    danger: true,
    run: () => write(RUN, { expected_revision: preview.revision }),
  });
  if (done?.receipt) return tell("The rules are applied", h("p", receiptDownload(done.receipt)), receiptSummary(done.receipt));
  if (done) announce("Nothing was left to erase.");
}

function erasesAny({ erased }) {
  return Object.values(erased).some((count) => count > 0);
}

function counts(preview, heading) {
  const tally = (byType) => {
    const some = Object.entries(byType).filter(([, count]) => count > 0);
    return some.length ? h("div.tally", facts(Object.fromEntries(some.map(([type, count]) => [words(type), integer(count)])))) : null;
  };
  const held = tally(preview.held);
  return [
    h("h3", heading),
    tally(preview.erased) ?? h("p", "Nothing is past its time."),
    held && [h("h3", "What legal holds keep"), held],
    erasesAny(preview) && callout("caution", h("p", "Neither a rollback nor a restore brings these back.")),
  ];
}
