// What a rollback or a containment does to each document.

import { h } from "../core/dom.js";
import { counted, words } from "../core/format.js";
import { diff } from "./diff.js";
import { bullets, callout, place, separated } from "./parts.js";
import { valueDiff, valueTitle } from "./values.js";

/** @param {string} caution What to say of one that others changed too. */
export function documentMoves(moves, { restored, removed }, caution) {
  return [
    moves.map((move) => documentMove(move, caution)),
    restored + removed > moves.length && h("p.muted", `Only the first ${moves.length} are shown.`),
  ];
}

export function leftAlone({ left_alone, past_retention }) {
  if (!left_alone) return null;
  const names = past_retention.map((each) => separated([each.id, words(each.table), each.user_id, place(each)]));
  const text = `Retention has erased the earlier body of ${counted(left_alone, "document")}, so that is left alone.`;
  return callout("caution", h("div", h("p", text), bullets(left_alone > names.length ? [...names, "and more"] : names)));
}

function documentMove(move, caution) {
  const { before, after } = move;
  const isValue = move.table === "values";
  const about = [words(move.action), words(move.table), move.user_id, place(move)];
  return h(
    "div.stack.tight",
    h("div", h("h3", isValue ? valueTitle(before ?? after) : move.id), h("p.hint", separated(about))),
    move.changed_by_others && callout("caution", caution),
    (isValue ? valueDiff : diff)(before, after),
  );
}
