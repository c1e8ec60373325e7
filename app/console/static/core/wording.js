// A refusal names members of the API's request. Whoever filled in a form knows only its labels.

import { words } from "./format.js";

const LABELS = {
  agent_id: "Agent",
  checkpoint: "That file",
  credential_id: "Key id",
  expires_at_millis: "Expires",
  mission_id: "Mission",
  private_subject_id: "Owner",
  project_id: "Project",
  subject_id: "Subject",
  tenant_id: "Company",
  text: "Search",
  user_id: "Person",
};
// As in `spec.grants[0].agent_id: must…`, or `filter.text must…` after `query: `.
const MEMBER = /^(?:[a-z_]+(?:\[\d+\])?\.)*([a-z_]+)(?:\[\d+\])?(?:: | (?=must ))/;
const PREDICATE = /^(must|is|has|holds|was|cannot|needs|names)\b/;

/** The message as a sentence, and the label of the field that it is about, if any. */
export function inFormWords(message) {
  let rest = message;
  let label = null;
  for (let found; (found = MEMBER.exec(rest)); ) {
    label = LABELS[found[1]] ?? words(found[1].replace(/_id$/, ""));
    rest = rest.slice(found[0].length);
  }
  const plain = rest.replaceAll("UTF-8 bytes", "bytes").replace(/\bcredential\b(?= is| with)/g, "key");
  const sentence = label && PREDICATE.test(plain) ? `${label} ${plain}` : plain;
  return { label, sentence: sentence.replace(/^[a-z]+ /, words) };
}
