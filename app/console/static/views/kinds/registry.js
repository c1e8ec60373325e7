// The kinds that belong to the whole company.

import { decimal, integer, milliseconds, signed } from "../../core/format.js";
import { actorLink, authorLink } from "../../ui/actors.js";
import { card, facts, readable, section, time } from "../../ui/parts.js";

/** @type {import("../resource.js").KindView} */
export const policy = {
  title: ({ record }) => record.id,
  draw: ({ record }) => [
    card(policyFacts(record.payload.parameters)),
    registration(authorLink(record.registered_by, record.registered_by_account), record),
  ],
};

/** @type {import("../resource.js").KindView} */
export const context = {
  title: ({ record }) => record.payload.task,
  draw: ({ record: { payload }, record }) => [
    card(
      facts({
        Model: `${payload.model_provider}, ${payload.model_revision}`,
        Baseline: payload.baseline_revision,
        Environment: payload.environment_revision,
        Permissions: payload.permissions_revision,
        "Evaluation contract": payload.evaluation_contract,
        Dataset: payload.dataset_revision,
        Harness: payload.harness_revision,
        Tools: Object.keys(payload.tools).length ? readable(payload.tools) : "None",
      }),
    ),
    registration(authorLink(record.registered_by, record.registered_by_account), record),
  ],
};

/** @type {import("../resource.js").KindView} */
export const executor = {
  title: ({ record }) => record.profile.id,
  draw: ({ record: { profile, actor }, record }) => [
    card(
      facts({
        "Reports as": profile.subject_id,
        Environment: profile.environment_revision,
        Permissions: profile.permissions_revision,
        "Most cost units": integer(profile.max_cost_units),
        "Longest latency": milliseconds(profile.max_latency_ms),
      }),
    ),
    registration(actorLink(actor), record),
  ],
};

export function policyFacts(parameters, more = {}) {
  return facts({
    "Trials to qualify": integer(parameters.qualification_trials),
    "Least improvement": signed(parameters.min_improvement),
    "Least mean utility": decimal(parameters.min_candidate_utility),
    "Chance of a wrong bound": `At most ${parameters.confidence_delta}`,
    "Most cost units a trial": integer(parameters.max_cost_units),
    "Longest latency a trial": milliseconds(parameters.max_latency_ms),
    "Failures in a row that suspend": integer(parameters.max_failure_streak),
    Evaluator: parameters.evaluator_id,
    "Evaluation contract": parameters.evaluation_contract,
    ...more,
  });
}

function registration(author, { recorded_at_millis }) {
  return section("Registered", card(facts({ By: author, When: time(recorded_at_millis) })));
}
