import { readRecord } from "../../core/catalog.js";
import { h } from "../../core/dom.js";
import { integer, milliseconds } from "../../core/format.js";
import { actorLink } from "../../ui/actors.js";
import { badge } from "../../ui/badge.js";
import { card, facts, time } from "../../ui/parts.js";
import { relatedLink } from "../../ui/resources.js";
import { history } from "./history.js";

/** @type {import("../resource.js").KindView} */
export const experience = {
  readMore: (_, { receipt }, request) =>
    readRecord({ kind: "context", id: receipt.request.context_id }, request),

  title: ({ more: context }) => context.payload.task,

  draw({ view, resource, record }) {
    const { request, actor, recorded_at_millis: at } = record.receipt;
    const cost = (units) => (units === null ? null : `${integer(units)} ${request.accounting_unit}`);
    const beginning = { heading: h("strong", "Recorded"), at, detail: ["By ", actorLink(actor)] };
    return [
      card(
        facts({
          Outcome: badge(record.outcome ?? "unreported"),
          Cost: consumed(cost(record.reported_cost_units), cost(record.observed_cost_units)),
          Latency: consumed(
            milliseconds(record.reported_latency_ms),
            milliseconds(record.observed_latency_ms),
          ),
          Reporter: request.reporter_subject_id,
          Input: request.input.reference,
          Context: relatedLink(resource, "context", request.context_id),
          Follows: relatedLink(resource, "experience", request.parent?.attempt_id),
          Recorded: time(at),
        }),
      ),
      history(view, resource, "experience_event", beginning),
    ];
  },
};

/** What the last report says, or else the most that any report has seen. Unknown is not zero. */
export function consumed(reported, observed) {
  return reported ?? (observed === null ? "Unknown" : `At least ${observed}`);
}
