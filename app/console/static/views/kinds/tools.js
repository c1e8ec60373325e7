import { h } from "../../core/dom.js";
import { integer, milliseconds, words } from "../../core/format.js";
import { pretty } from "../../core/json.js";
import { actorLink } from "../../ui/actors.js";
import { badge } from "../../ui/badge.js";
import { bullets, callout, card, code, facts, section, time } from "../../ui/parts.js";
import { relatedLink } from "../../ui/resources.js";
import { consumed } from "./experience.js";
import { history } from "./history.js";

/** @type {import("../resource.js").KindView} */
export const artifact = {
  title: ({ record }) => record.proposal.entrypoint,

  draw({ resource, record, withdrawn }) {
    const { proposal } = record;
    return [
      callout("neutral", "This source is on record. The service has not run, tested or approved it."),
      withdrawn && callout("caution", "A redaction changed its code, so no agent is given it."),
      card(
        facts({
          Status: badge(withdrawn ? "withdrawn" : "registered"),
          Author: actorLink(record.actor),
          Recorded: time(record.recorded_at_millis),
          Repairs: relatedLink(resource, "tool_artifact", proposal.parent_artifact_id),
          "Evidence for the repair": proposal.repair_evidence_ref,
          "Drawn from": bullets(proposal.source_refs),
        }),
      ),
      section("Source", numbered(proposal.source)),
      proposal.dependency_lock && section("Dependencies", code(proposal.dependency_lock)),
      h(
        "div.columns",
        section("Input schema", code(pretty(proposal.input_schema))),
        section("Output schema", code(pretty(proposal.output_schema))),
      ),
    ];
  },
};

/** @type {import("../resource.js").KindView} */
export const development = {
  title: ({ record }) => record.receipt.request.objective,

  draw({ view, resource, record }) {
    const { request, actor, recorded_at_millis: at } = record.receipt;
    const beginning = { heading: h("strong", "Requested"), at, detail: ["By ", actorLink(actor)] };
    return [
      card(
        facts({
          Status: badge(record.state),
          Because: words(record.reason),
          Result: relatedLink(resource, "tool_artifact", record.artifact_id),
          Executor: relatedLink(resource, "executor", request.executor_id),
          "Cost units": consumed(integer(record.cost_units), integer(record.observed_cost_units)),
          Latency: consumed(milliseconds(record.latency_ms), milliseconds(record.observed_latency_ms)),
          Repairs: relatedLink(resource, "tool_artifact", request.parent_artifact_id),
          "Evidence for the repair": request.repair_evidence_ref,
        }),
      ),
      history(view, resource, "tool_development_event", beginning, words),
    ];
  },
};

function numbered(source) {
  const lines = source.split(/(?<=\n)/).map((line) => h("span", line));
  return h("pre.code.numbered", { tabindex: 0 }, lines);
}
