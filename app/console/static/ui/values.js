// A value is known by its namespace and key, which its body holds. Its id is only a hash.

import { h } from "../core/dom.js";
import { dateAndTime, duration, exactTime, milliseconds } from "../core/format.js";
import { diff } from "./diff.js";
import { bullets, separated } from "./parts.js";

/** What a body holds beside the value: its name, and how it reads when set and when not. */
const SETTINGS = {
  ttl_millis: ["Expires", (millis) => `${duration(millis)} after its last renewal`, "never"],
  index: ["Found by", (fields) => fields.join(", ") || "no field", "every field"],
  created_at_millis: ["Dated as created", date, "when it was written"],
  updated_at_millis: ["Dated as updated", date, "when it was written"],
};

/** For running text, as in `users / dana / currency`. */
export function valueName({ namespace, key }) {
  return [...namespace, key].map(label).join(" / ");
}

export function valueTitle({ namespace, key }) {
  const labels = namespace.map((each) => h("bdi", label(each)));
  return h("span", h("span.namespace", separated(labels, " / "), " / "), h("bdi", label(key)));
}

/** Of two bodies, either of which may be null. */
export function valueDiff(before, after) {
  const settings = Object.entries(SETTINGS).flatMap(([member, [name, inWords, unset]]) => {
    const [was, is] = [before, after].map((body) => (body?.[member] == null ? unset : inWords(body[member])));
    return after && was !== is ? [`${name}: ${is}${before ? ` (was: ${was})` : ""}`] : [];
  });
  return [diff(before?.value ?? null, after?.value ?? null), bullets(settings)];
}

/** Quoted where it could pass for none, or for several. */
function label(text) {
  return /^$|^["\s]|\s$|\//.test(text) ? JSON.stringify(text) : text;
}

function date(millis) {
  return exactTime(millis) ? dateAndTime(millis) : `${milliseconds(millis)} after 1970`;
}
