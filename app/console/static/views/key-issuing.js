import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import { DAY_MILLIS } from "../core/format.js";
import { ROLES } from "../core/roles.js";
import { ask } from "../ui/dialog.js";
import { branching, choice, group, input, roleBranches, row, select } from "../ui/forms.js";
import { showSecret } from "../ui/secret.js";

export const CAPABILITIES = {
  memory_read: "Read memory, conversations and procedures",
  memory_write: "Propose changes and append messages",
  memory_review: "Keep, reject and revert changes",
  memory_checkpoint: "Take an agent's own snapshots",
  procedure_propose: "Propose procedures and strategies",
  procedure_evaluate: "Submit evaluations",
  experience_read: "Read experiences",
  experience_write: "Record experiences",
  experience_report: "Report on experiences",
  tool_read: "Read tools and requests for them",
  tool_develop: "Register and request tools",
  tool_report: "Report on a tool's development",
  learner_host: "Act for any user of an agent",
  tool_admin: "Register executors, company-wide",
  policy_admin: "Register policies and contexts, company-wide",
  credential_admin: "Full control of the company",
  company_audit: "See activity, receipts and usage, and verify. No content",
  company_read: "Read all that the company holds, whatever the scope",
  company_review: "Decide changes, freeze and roll back, company-wide",
  company_erase: "Export, erase and hold, company-wide",
};

const LIFETIMES = { 30: "In 30 days", 90: "In 90 days", 365: "In a year", "": "Never" };
const VISIBILITIES = {
  "shared private": "Shared and private",
  shared: "Shared",
  private: "The subject's private data",
};

export async function issueKey() {
  const required = true;
  const visibility = () => select("Data", "visibilities", VISIBILITIES);
  const capability = ([value, hint]) => choice(value, "capability", { value, hint });
  const chosenOneByOne = [
    group("Capabilities", h("div.choices", Object.entries(CAPABILITIES).map(capability))),
    branching("Scope", "reach", {
      one: [
        "One project and agent",
        row(input("Project", "project", { required }), input("Agent", "agent", { required }), visibility()),
      ],
      all: ["Every project and agent", visibility()],
      none: ["None: company-wide capabilities only"],
    }),
  ];
  const body = [
    row(
      input("Subject", "subject", { required, hint: "The person or program that will hold it." }),
      select("Expires", "days", LIFETIMES, { value: "90" }),
      input("Requests per minute", "rate", { type: "number", min: 1, max: 1_000_000, hint: "Empty for no limit." }),
    ),
    branching("Role", "role", { none: ["None: choose its capabilities", chosenOneByOne], ...roleBranches() }),
  ];
  const run = (values) => write("/credentials", { spec: specOf(values) });
  const issued = await ask({ title: "Issue a key", body, confirm: "Issue", run });
  if (issued) await showSecret("The key is issued", issued.secret);
  return issued;
}

function specOf(values) {
  const { subject, days, rate, role, reach, project, agent } = Object.fromEntries(values);
  const visibilities = values.get("visibilities")?.split(" ");
  const grant = (visibility) => ({ project_id: project, agent_id: agent, visibility });
  return {
    subject_id: subject,
    capabilities: ROLES[role]?.capabilities ?? values.getAll("capability"),
    requests_per_minute: rate ? Number(rate) : null,
    expires_at_millis: days ? Date.now() + days * DAY_MILLIS : null,
    grants: reach === "one" ? visibilities.map(grant) : [],
    scope_policy: reach === "all" ? everywhere(visibilities) : null,
  };
}

function everywhere(visibilities) {
  const all = { mode: "all" };
  return {
    version: "company_scopes_v1",
    projects: all,
    agents: all,
    missions: all,
    allow_unassigned_mission: true,
    visibilities,
  };
}
