// The presets of capabilities, as the command's `--role` has them.

export const ROLES = {
  auditor: {
    label: "Auditor",
    about: "Sees activity, receipts and usage, and verifies the ledger. Never sees content.",
    capabilities: ["company_audit"],
  },
  viewer: {
    label: "Viewer",
    about: "Reads all that agents have stored, and changes nothing.",
    capabilities: ["company_read"],
  },
  reviewer: {
    label: "Reviewer",
    about: "Reads everything, decides changes, freezes and rolls back.",
    capabilities: ["company_read", "company_review"],
  },
  privacy: {
    label: "Privacy",
    about: "Reads and audits everything, exports, erases, and sets retention and holds.",
    capabilities: ["company_audit", "company_read", "company_erase"],
  },
  admin: {
    label: "Administrator",
    about: "Has full control of the company, its keys and accounts included.",
    capabilities: ["policy_admin", "credential_admin"],
  },
};

/** The label of the role that has just these, if there is one. */
export function roleLabel(held) {
  if (held.includes("credential_admin")) return ROLES.admin.label;
  const fits = ({ capabilities }) => capabilities.length === held.length && capabilities.every((name) => held.includes(name));
  return Object.values(ROLES).find(fits)?.label;
}
