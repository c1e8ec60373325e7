// Images and files that lie inside JSON as base64, which nobody can read.

import { byteSize } from "./format.js";
import { isContainer } from "./json.js";

const DATA_URL = /^data:([\w.+-]{1,64}\/[\w.+-]{1,128})?(?:;[\w=.+-]{1,64}){0,4};base64,/;
const NOT_BASE64 = /[^\w+/=-]/;
const SHORTEST_BARE = 1024;

/** A copy in which each says only what it is, as in `[image/png, 1.2 MB]`. */
export function withoutBlobs(value) {
  if (typeof value === "string") return described(value) ?? value;
  if (Array.isArray(value)) return value.map(withoutBlobs);
  if (!isContainer(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, withoutBlobs(member)]));
}

function described(text) {
  const [head = "", type = "encoded data"] = DATA_URL.exec(text) ?? [];
  const encoded = text.slice(head.length);
  if ((!head && encoded.length < SHORTEST_BARE) || NOT_BASE64.test(encoded)) return null;
  const padding = encoded.slice(-2).split("=").length - 1;
  return `[${type}, ${byteSize(Math.floor(((encoded.length - padding) * 3) / 4))}]`;
}
