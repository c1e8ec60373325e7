// The catalog's kinds, and how a resource is written in an address.

import { read } from "./api.js";

const STATES = ["candidate", "active", "rejected", "suspended"];
const ENDINGS = ["succeeded", "failed", "cancelled"];
const UNDER_WAY = ["requested", "pending_or_unknown", "cancellation_requested"];

export const KINDS = new Map([
  kind("experience", "Experience", "Experiences", ["unreported", "unknown", ...ENDINGS]),
  kind("procedure", "Procedure", "Procedures", STATES),
  kind("strategy", "Strategy", "Strategies", STATES),
  kind("tool_development", "Development request", "Development requests", [...UNDER_WAY, ...ENDINGS]),
  kind("tool_artifact", "Tool artifact", "Tool artifacts", ["registered", "withdrawn"]),
  kind("policy", "Policy", "Policies", ["registered"]),
  kind("context", "Context", "Contexts", ["registered"]),
  kind("executor", "Executor", "Executors", ["registered"]),
]);

export function isCompanyWide(name) {
  return ["policy", "context", "executor"].includes(name);
}

export function toParameters({ kind, id, scope, private_subject_id }) {
  const { project_id: project, agent_id: agent, mission_id: mission } = scope ?? {};
  return { kind, id, project, agent, mission, owner: private_subject_id };
}

export function fromParameters({ kind, id, project, agent, mission, owner }) {
  if (isCompanyWide(kind)) return { kind, id };
  const visibility = owner ? "private" : "shared";
  const scope = { project_id: project, agent_id: agent, mission_id: mission, visibility };
  return { kind, id, scope, private_subject_id: owner };
}

/** One that `resource` refers to, which lies in the same scope unless it has none. */
export function beside(resource, kind, id) {
  return isCompanyWide(kind) ? { kind, id } : { ...resource, kind, id };
}

export async function readResource(resource, options) {
  const { details, redacted, withdrawn } = await read("/company/learning/read", { resource }, options);
  return { record: details.record, redacted, withdrawn };
}

export async function readRecord(resource, options) {
  return (await readResource(resource, options)).record;
}

function kind(name, singular, plural, statuses) {
  return [name, { singular, plural, statuses }];
}
