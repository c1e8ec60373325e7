import { h } from "./dom.js";

/** Saves text as a file, under a name that any file system takes. @param {string[]} parts */
export function download(name, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  const safeName = name.replace(/[^\p{L}\p{N}.]+/gu, "-");
  h("a", { href, download: safeName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
