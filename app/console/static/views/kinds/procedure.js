import { may } from "../../core/access.js";
import { read, write } from "../../core/api.js";
import { toParameters } from "../../core/catalog.js";
import { h } from "../../core/dom.js";
import { counted, decimal, integer, signed } from "../../core/format.js";
import { narrowed } from "../../core/listing.js";
import { servedIds } from "../../core/served.js";
import { posted, scanned } from "../../core/sources.js";
import { authorLink } from "../../ui/actors.js";
import { badge } from "../../ui/badge.js";
import { qualificationChart } from "../../ui/chart.js";
import { action, ask } from "../../ui/dialog.js";
import { textArea } from "../../ui/forms.js";
import { list } from "../../ui/list.js";
import { announce, bullets, card, facts, link, prose, section, table, time, timeline } from "../../ui/parts.js";
import { evidenceLink, relatedLink } from "../../ui/resources.js";
import { policyFacts } from "./registry.js";

const TRIALS = "/company/learning/trials";
const MOST_CHARTED = 1000;

const MEANINGS = {
  Candidate: "On trial. Agents are not given it.",
  Rejected: "It did not qualify. Agents are never given it.",
  Suspended: "It was withdrawn. Agents are no longer given it.",
};

/** @type {import("../resource.js").KindView} */
export const procedure = {
  readMore,
  title: ({ record }) => record.record.proposal.task,
  draw: (found) => page(found, found.record),
};

/** @type {import("../resource.js").KindView} */
export const strategy = {
  readMore,
  title: ({ record }) => record.procedure.record.proposal.task,
  draw: (found) => page(found, found.record.procedure, grounds(found.resource, found.record.candidate)),
};

async function readMore(resource, _, request) {
  const [{ page }, [servedId]] = await Promise.all([
    read(TRIALS, { resource, limit: MOST_CHARTED }, request),
    servedIds([resource], request),
  ]);
  return { trials: page.items, servedId };
}

function standing(resource, state, servedId) {
  const says = (...text) => [" ", h("span.muted", text)];
  if (state !== "Active") return says(MEANINGS[state]);
  if (servedId === resource.id) return [" ", badge("served"), says("It qualified, and agents are given it.")];
  if (servedId === undefined) return says("It qualified. Damaged data hides whether it is served: run a verification.");
  if (servedId === null) return says("It qualified, but a freeze withholds it. Agents are given the baseline.");
  return says("It qualified, but agents are given ", relatedLink(resource, "procedure", servedId), ", which ranks higher.");
}

function page({ view, resource, more: { trials, servedId }, reload }, { receipt, record }, origin = null) {
  const canStop = ["Candidate", "Active"].includes(record.state);
  return [
    card(
      h(
        "div.line",
        h("p", badge(record.state), standing(resource, record.state, servedId)),
        canStop && may("company_review") && action("Suspend…", () => suspend(resource, record.state, reload), "danger"),
      ),
      guidance(record.proposal.instructions),
      h("p.small", link("Trace who was given it", "trace", toParameters(resource))),
    ),
    origin,
    section("Qualification", card(figures(record), chart(record, trials))),
    section("Decisions", decisions(receipt, record)),
    section("Trials", trialList(view, resource)),
    section("Submissions that did not count", uncountedList(view, resource)),
    section(
      "Terms",
      card(
        policyFacts(record.proposal.policy, {
          Policy: relatedLink(resource, "policy", receipt.request.policy_id),
          Context: relatedLink(resource, "context", receipt.request.context_id),
          Baseline: record.proposal.baseline_revision,
          "Drawn from": origin ? null : bullets(record.proposal.source_refs),
        }),
      ),
    ),
  ];
}

function guidance(text) {
  const { instructions = text, preconditions, counterexamples } = strategyIn(text) ?? {};
  return [
    h("blockquote", prose(instructions)),
    preconditions &&
      facts({ "Applies when": bullets(preconditions), "Does not apply to": bullets(counterexamples) }),
  ];
}

/** A strategy's instructions are JSON. Text that holds anything more is not unpacked, lest it hide. */
function strategyIn(text) {
  try {
    const given = JSON.parse(text);
    const shown = {
      counterexamples: given.counterexamples.map(String),
      format: "strategy-instructions.v1",
      instructions: String(given.instructions),
      preconditions: given.preconditions.map(String),
    };
    return JSON.stringify(shown) === text ? shown : null;
  } catch {
    return null;
  }
}

function grounds(resource, { request, summary }) {
  const cited = request.selection.events.map(({ attempt_id }) =>
    relatedLink(resource, "experience", attempt_id),
  );
  const outcomes = ["succeeded", "failed", "cancelled", "unknown"]
    .filter((outcome) => summary[outcome])
    .map((outcome) => `${integer(summary[outcome])} ${outcome}`);
  return section(
    "Grounds",
    card(
      facts({
        [`Drawn from ${counted(summary.attempts, "experience")}`]: bullets(cited),
        "Their outcomes": outcomes.join(", "),
        "Extracted by": `${request.extractor.model} (${request.extractor.provider})`,
      }),
    ),
  );
}

function figures(record) {
  const { policy } = record.proposal;
  const hasTrials = record.qualification_count > 0;
  const bound = record.lower_improvement_bound;
  return h(
    "div.figures",
    facts({
      Trials: `${integer(record.qualification_count)} of ${integer(policy.qualification_trials)}`,
      "Mean improvement": hasTrials ? signed(record.mean_improvement) : "–",
      "Lower bound": bound === null ? "–" : signed(bound),
      Threshold: signed(policy.min_improvement),
      "Mean utility": hasTrials ? decimal(record.mean_candidate_utility) : "–",
      "Over budget": integer(record.budget_violations),
    }),
  );
}

function chart(record, trials) {
  if (record.qualification_count > 0) return qualificationChart(record, trials);
  return h("p.muted", "A chart appears with the first trial.");
}

function decisions(receipt, record) {
  const proposed = {
    heading: h("strong", "Proposed"),
    at: record.created_at_millis,
    detail: ["By ", authorLink(receipt.actor, receipt.actor_account)],
  };
  const decided = record.decisions.map(({ to, reason, recorded_at_millis }) => ({
    heading: badge(to),
    at: recorded_at_millis,
    detail: reason,
  }));
  return card(timeline([proposed, ...decided]));
}

function trialList(view, resource) {
  const evidence = (id) => ({ resource, kind: "paired_evaluation", id });
  const columns = {
    Case: ({ case_id }) => evidenceLink(case_id, evidence(case_id)),
    Phase: ({ phase }) => phase,
    Baseline: (trial) => decimal(trial.baseline_utility),
    Candidate: (trial) => decimal(trial.candidate_utility),
    Improvement: (trial) => signed(trial.candidate_utility - trial.baseline_utility),
    Budget: (trial) => (trial.within_budget ? "Within" : badge("over_budget")),
    Recorded: (trial) => time(trial.recorded_at_millis),
  };
  return list(view, {
    name: "trials",
    source: () => posted(TRIALS, { resource, limit: 10 }, { limit: 100 }),
    draw: (trials) => table(trials, columns),
    empty: "The evaluator has not yet submitted one that counts.",
  });
}

function uncountedList(view, resource) {
  const all = scanned("/evidence/query", { resource, kind: "evaluation_submission", limit: 50 });
  const columns = {
    Submission: ({ title, evidence }) => evidenceLink(title, evidence),
    Outcome: ({ status }) => badge(status),
    Recorded: (entry) => time(entry.recorded_at_millis),
  };
  return list(view, {
    name: "such submissions",
    source: () => narrowed(all, ({ status }) => status !== "accepted"),
    draw: (entries) => table(entries, columns),
    empty: "Nothing that the evaluator submitted was set aside.",
  });
}

async function suspend(resource, state, reload) {
  const effect =
    state === "Active"
      ? "Agents stop being given it at once."
      : "It is still a candidate, so it becomes rejected.";
  const done = await ask({
    title: "Suspend this procedure?",
    body: [h("p", `${effect} This is final.`), textArea("Reason", "reason", { required: true })],
    confirm: "Suspend",
    danger: true,
    run: (values) => write("/company/learning/suspend", { resource, reason: values.get("reason") }),
  });
  if (!done) return;
  announce("Agents will not be given this procedure.");
  await reload();
}
