// A framework's own item in a conversation. It can be any JSON; the shapes known here are those
// of OpenAI's Responses API.

import { withoutBlobs } from "../core/blobs.js";
import { fill, h } from "../core/dom.js";
import { download } from "../core/download.js";
import { words } from "../core/format.js";
import { isContainer, pretty } from "../core/json.js";
import { action } from "../ui/dialog.js";
import { decoded, jsonExcerpt, textExcerpt } from "../ui/excerpts.js";
import { code, personLink } from "../ui/parts.js";

const PART_NAMES = { input_image: "Image", input_file: "File", input_audio: "Audio" };
const LONGEST_NAME = 128;

export function holdsItem({ data }) {
  return data !== null && "item" in data;
}

/** By `call_id`, the tool that each item of these rows calls. */
export function calledTools(rows) {
  const calls = rows.filter(holdsItem).map(({ data }) => data.item).filter((item) => isName(item?.name) && item.call_id);
  return new Map(calls.map(({ call_id, name }) => [call_id, name]));
}

/** The line that names the speaker, and what they said. */
export function spokenItem(row, tools) {
  const { item } = row.data;
  return [speaker(row, item, tools), [row.text && textExcerpt(row.text), content(item, row.text), raw(row)]];
}

export function attachment(label, value) {
  return h("div.attachment", h("p.hint", label), jsonExcerpt(value));
}

function speaker({ who, owner }, item, tools) {
  if (["system", "developer"].includes(item?.role)) return "Instructions";
  if (who === "user") return personLink(owner) ?? "User";
  if (who === "tool") return `${tools.get(item?.call_id) ?? "A tool"} answered`;
  return words(who);
}

/** What the row's `text` does not say already. */
function content(item, text) {
  if (!isContainer(item) || Array.isArray(item)) return !text && jsonExcerpt(item);
  if (item.type === "reasoning") return [h("p.hint", "Reasoning"), parts(item.summary, text), parts(item.content, text)];
  if (item.role && item.content) return parts(item.content, text);
  if (text) return null;
  if (isName(item.name) && "arguments" in item) return attachment(`Calls ${item.name}`, decoded(item.arguments));
  if ("call_id" in item && "output" in item) return jsonExcerpt(decoded(item.output));
  return typed(item);
}

function parts(given, text) {
  const drawn = (part) => {
    const said = typeof part === "string" ? part : (part?.text ?? part?.refusal);
    return typeof said === "string" ? !text && textExcerpt(said) : typed(part);
  };
  return [given ?? []].flat().map(drawn);
}

function typed(value) {
  if (!isName(value?.type)) return jsonExcerpt(value);
  const { type, ...rest } = value;
  return attachment(Object.hasOwn(PART_NAMES, type) ? PART_NAMES[type] : words(type), rest);
}

function isName(value) {
  return typeof value === "string" && value.length <= LONGEST_NAME;
}

function raw({ seq, data: { item } }) {
  const box = h("div");
  const save = () => download(`item-${seq}.json`, [pretty(item), "\n"]);
  const draw = () => fill(box, textExcerpt(pretty(withoutBlobs(item)), code), h("p", action("Download it whole", save)));
  return h("details.advanced", { ontoggle: () => box.hasChildNodes() || draw() }, h("summary", "Raw item"), box);
}
