// Asking whom a control is for, so that a typing error is no success.

import { h } from "../core/dom.js";
import { ask } from "./dialog.js";
import { choice, group } from "./forms.js";
import { callout } from "./parts.js";

const NOUNS = { user_id: "person", project_id: "project", agent_id: "agent" };

/**
 * Shows a form and sends what it holds. Where a name is nearly a known one, asks which is meant.
 * Resolves to the answer and the members that got it, or to null if the user backed out.
 * @param {object} options Those of `ask`, but for `run`.
 * @param {(values: FormData) => object} options.membersOf
 * @param {(members: object) => Promise<any>} options.send
 */
export async function askForTarget({ membersOf, send, ...form }) {
  async function attempt(members) {
    try {
      return { members, answer: await send(members) };
    } catch (failure) {
      if (failure.code !== "near_match") throw failure;
      return { members, nearMatches: failure.nearMatches };
    }
  }

  let outcome = await ask({ ...form, run: (values) => attempt(membersOf(values)) });
  while (outcome?.nearMatches) outcome = await askWhich(outcome, form.confirm, attempt);
  return outcome;
}

/** For an answer with `known: false`, which does not say which of several names is the unknown one. */
export function unknownNotice(names, consequence) {
  const given = Object.entries(NOUNS).filter(([member]) => names[member] != null);
  const listed = given.map(([member, noun]) => `the ${noun} “${names[member]}”`).join(", ");
  const finding = `The service ${given.length > 1 ? "does not know all of" : "knows nothing of"} ${listed}.`;
  return callout("caution", h("p.exact", h("strong", finding), ` Check the spelling. ${consequence}`));
}

function askWhich({ members, nearMatches }, confirm, attempt) {
  const fields = [...Map.groupBy(nearMatches, ({ field }) => field)];

  function question([field, matches]) {
    const option = (name, value, hint) =>
      choice(h("span.exact", `“${name}”`), field, { type: "radio", value, hint, checked: value === "0" });
    return group(
      `Which ${NOUNS[field]}?`,
      matches.map(({ name }, index) => option(name, String(index), "Known to the service.")),
      option(namesIn(members)[field], "typed", "As you gave it. Nothing is known under this name."),
    );
  }

  function run(values) {
    const meant = structuredClone(members);
    for (const [field, matches] of fields) {
      if (values.get(field) === "typed") meant.exact = true;
      else namesIn(meant)[field] = matches[values.get(field)].name;
    }
    return attempt(meant);
  }

  const about = "Nothing has been done. Names that differ in case, spaces or Unicode form are different names.";
  const title = `Did you mean “${nearMatches[0].name}”?`;
  return ask({ title, body: [h("p", about), fields.map(question)], confirm, run });
}

/** A freeze has its names in `target`. */
function namesIn(members) {
  return members.target ?? members;
}
