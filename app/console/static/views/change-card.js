// One proposed change: what it does, and the verdicts that it can take.

import { may } from "../core/access.js";
import { read, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { inFormWords } from "../core/wording.js";
import { actorLink } from "../ui/actors.js";
import { badge } from "../ui/badge.js";
import { action, ask, tell } from "../ui/dialog.js";
import { diff } from "../ui/diff.js";
import { redact, redactDocument } from "../ui/erasure.js";
import { textArea } from "../ui/forms.js";
import { advanced, announce, callout, link, personLink, place, prose, readable, separated, time } from "../ui/parts.js";
import { valueDiff, valueName, valueTitle } from "../ui/values.js";

export const CHANGES = "/company/changes/query";

// To keep a request to delete is to delete, and to revert that is to restore.
const OF_A_DELETION = { kept: "deleted", reverted: "restored" };

/**
 * @param {object[]} listed All changes on the page.
 * @param {import("../ui/list.js").PagedList} list
 * @param {{box?: Node, isItsPage?: boolean}} options The `box` selects it.
 */
export function changeCard(change, listed, list, { box, isItsPage } = {}) {
  const about = [
    personLink(change.user_id),
    change.turn_user_id && h("span", personLink(change.turn_user_id), " (visitor)"),
    change.shelf && `${words(change.shelf)} shelf`,
    place(change),
    change.session_id && h("span", "session ", h("bdi", change.session_id)),
    time(change.created_at_millis),
    !isItsPage && link("Source and trace", "change", { id: change.id }),
  ];
  const proposer = { credential_id: change.proposed_by, account_id: change.proposed_by_account };
  return h(
    "article.card",
    { "data-row": true, "aria-label": `${words(change.kind)} ${name(change)}` },
    h(
      "header",
      h("div.line", h("div.selectable", box, heading(change)), badge(outcome(change, change.verdict))),
      h("p.hint", separated(about)),
    ),
    change.redacted ? h("p.muted", whyBlank(change)) : content(change),
    change.history.map((each) => decision(change, each)),
    (!change.redacted || change.past_retention) && h("div.actions", actions(change, listed, list)),
    advanced(change, { Id: change.id, "Proposed by": actorLink(proposer) }),
  );
}

function whyBlank({ kind, past_retention }) {
  if (past_retention) return "Its content was erased by a retention rule.";
  return `Its content was redacted${kind === "value" ? ", or has expired" : ""}.`;
}

export function isDeletion({ kind, after, redacted }) {
  return after === null && kind !== "external" && !redacted;
}

function outcome(change, verdict) {
  return (isDeletion(change) && OF_A_DELETION[verdict]) || verdict;
}

function noun({ kind }) {
  return kind === "trait" ? "traits" : kind;
}

/** Null for another kind, and once its content is erased. */
function valueBody({ kind, before, after, if_kept }) {
  return kind === "value" ? (after ?? before ?? if_kept?.before ?? null) : null;
}

export function name(change) {
  const body = valueBody(change);
  return body ? valueName(body) : change.subject;
}

function heading(change) {
  const { kind, subject } = change;
  const body = valueBody(change);
  if (kind === "value") return body ? h("h2", h("span.muted", "Value"), " ", valueTitle(body)) : h("h2", "A value");
  if (kind === "trait" && subject === "traits") return h("h2", "Traits");
  return h("h2", h("span.muted", words(kind)), " ", subject);
}

function content(change) {
  const { kind, reason, evidence, if_kept } = change;
  const { before, after } = if_kept ?? change;
  return [
    isDeletion(change) && h("p", h("strong", `A request to delete the ${noun(change)}.`)),
    reason && prose(reason),
    if_kept?.refusal && callout("caution", h("p", obstacle(change, if_kept.refusal))),
    (kind === "value" ? valueDiff : diff)(before, after),
    kind === "external" && h("p.hint", "Written to a store outside the service. A verdict changes nothing there."),
    evidence !== null && h("div", h("p.hint", "Evidence"), readable(evidence)),
  ];
}

function obstacle(change, { code, message }) {
  if (code === "learning_frozen") return "It cannot take effect until a freeze is lifted.";
  if (code !== "revision_conflict") return `It cannot take effect. ${inFormWords(message).sentence}.`;
  return `Superseded: the ${noun(change)} changed after this was proposed, so it cannot take effect.`;
}

function decision(change, { verdict, reason, at_millis, credential_id, account_id }) {
  const by = actorLink({ credential_id, account_id });
  return h("p.small", h("strong", words(outcome(change, verdict))), " ", time(at_millis), " by ", by, reason && `: ${reason}`);
}

function actions(change, listed, list) {
  const decide = (members) => write("/company/changes/decide", { change_id: change.id, ...members });

  /** A verdict alters what the other pending changes to the same document would do. */
  async function show(decided) {
    const isRival = (other) =>
      other !== change && other.if_kept && ["kind", "subject", "user_id"].every((name) => other[name] === change[name]);
    const replacements = new Map([[change, decided]]);
    for (const rival of listed.filter(isRival)) replacements.set(rival, await readAgain(rival).catch(() => rival));
    list.replace(replacements);
  }

  async function report(answer) {
    if (!answer) return;
    announce(`${words(outcome(change, answer.change.verdict))} “${name(change)}”.`);
    await show(answer.change);
  }

  async function keep() {
    try {
      await report(await decide({ verdict: "kept", plan: change.if_kept.plan }));
    } catch (failure) {
      if (failure.code !== "revision_conflict") throw failure;
      const why = `The ${noun(change)} changed after this page was read. Look again at what the change would do.`;
      await tell("Nothing was changed", h("p", why));
      await show(await readAgain(change));
    }
  }

  async function withReason(verb, verdict, effect) {
    const answer = await ask({
      title: `${verb} “${name(change)}”?`,
      body: [h("p", effect), textArea("Reason", "reason", { hint: "Optional." })],
      confirm: verb,
      run: (values) => decide({ verdict, reason: values.get("reason") || null }),
    });
    await report(answer);
  }

  const [keeping, undoing] = isDeletion(change) ? [`Delete the ${noun(change)}`, "Restore"] : ["Keep", "Revert"];
  const reject = () => withReason("Reject", "rejected", "The request never takes effect. This is final.");
  const revert = () => withReason(undoing, "reverted", effectOfReverting(change));
  return [
    may("company_review") && [
      change.if_kept?.refusal === null && action(keeping, keep, isDeletion(change) ? "danger" : "primary"),
      change.verdict === "pending" && action("Reject…", reject),
      change.verdict === "kept" && !change.redacted && action(`${undoing}…`, revert),
    ],
    may("company_erase") && action("Redact…", () => list.after(erase(change)), "quiet"),
  ];
}

function effectOfReverting(change) {
  if (change.kind === "external") return "It is recorded as reverted. Nothing changes in the outside store.";
  if (change.before === null) return `This deletes the ${noun(change)}, which the change made.`;
  return `This brings back the ${noun(change)} as of before the change.`;
}

async function readAgain(change) {
  return (await read(CHANGES, { change_id: change.id })).page.items[0] ?? change;
}

function erase(change) {
  const alone = (effect) => redact({ change_id: change.id }, "Redact this change?", effect);
  if (change.kind === "external") return alone("Its content goes from this service.");
  if (["kept", "reverted"].includes(change.verdict)) {
    return redactDocument(change.id, name(change), change.kind === "value" ? "value" : undefined);
  }
  return alone("Its content goes. It never took effect, so what agents hold now stays.");
}
