// One receipt of a resource, as it was written.

import { read } from "../core/api.js";
import { KINDS, fromParameters } from "../core/catalog.js";
import { decimal, integer, milliseconds, words } from "../core/format.js";
import { actorLink } from "../ui/actors.js";
import { badge } from "../ui/badge.js";
import { advanced, card, facts, pageHeader, prose, time } from "../ui/parts.js";
import { relatedLink, resourceLink, whereabouts } from "../ui/resources.js";
import { loaded } from "../ui/states.js";

const TYPES = new Map([
  ["paired_evaluation", { title: "Trial", describe: trial }],
  ["evaluation_submission", { title: "Submission", describe: submission }],
  ["experience_event", { title: "Report", describe: experienceEvent }],
  ["tool_development_event", { title: "Event", describe: developmentEvent }],
]);

export function evidenceView(view) {
  const { type, entry } = view.parameters;
  const resource = fromParameters(view.parameters);
  const evidence = { resource, kind: type, id: entry };

  function draw({ details: { record } }) {
    const { actor, recorded_at_millis } = record;
    const values = {
      ...TYPES.get(type).describe(record, resource),
      "Written by": actor && actorLink(actor),
      Recorded: time(recorded_at_millis),
    };
    return [card(facts(values)), advanced(record, { Id: entry, "Resource id": resource.id })];
  }

  return [
    pageHeader({
      title: TYPES.get(type)?.title ?? "Evidence",
      lead: "As it was written, whatever has happened since.",
      parent: resourceLink(KINDS.get(resource.kind)?.singular ?? "Resource", resource),
    }),
    whereabouts(resource),
    loaded(view, {
      read: (request) => read("/company/learning/evidence/read", { evidence }, request),
      draw,
    }),
  ];
}

function measures(evaluation) {
  return {
    Case: evaluation.case_id,
    Phase: evaluation.phase,
    "Baseline's utility": decimal(evaluation.baseline_utility),
    "Candidate's utility": decimal(evaluation.candidate_utility),
    "Cost units": integer(evaluation.candidate_cost_units),
    Latency: milliseconds(evaluation.candidate_latency_ms),
    Evidence: evaluation.evidence_ref,
  };
}

function trial({ evaluation, state_after }) {
  return {
    ...measures(evaluation),
    Evaluator: evaluation.evaluator_id,
    "The procedure afterwards": badge(state_after),
  };
}

function submission(record) {
  const { detail } = record.submission;
  return {
    Outcome: badge(record.outcome),
    Because: words(record.reason),
    Detail: detail && prose(detail),
    ...measures(record.submission),
    "The procedure afterwards": badge(record.state_after),
  };
}

function experienceEvent({ command, record }) {
  const unit = record.receipt.request.accounting_unit;
  return {
    Outcome: badge(command.outcome),
    Cost: command.cost_units === null ? "Unknown" : `${integer(command.cost_units)} ${unit}`,
    Latency: milliseconds(command.latency_ms) ?? "Unknown",
    Evidence: command.evidence.reference,
  };
}

function developmentEvent({ command, record }, resource) {
  const { report, reason } = command.action;
  const detail = reason ?? report.detail;
  return {
    "The request afterwards": badge(record.state),
    Because: words(record.reason),
    Detail: detail && prose(detail),
    "Cost units": integer(report?.cost_units),
    Latency: milliseconds(report?.latency_ms),
    Evidence: report?.evidence_ref,
    Result: relatedLink(resource, "tool_artifact", record.artifact_id),
  };
}
