// Builds elements. A string only ever becomes text or the value of an attribute.

// Control characters, and those that hide or reorder text, which could mislead a reviewer.
const UNSEEN =
  /[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

let lastId = 0;

/**
 * As in `h("a.button", { href }, "Open")`. The attributes may be left out. One that is a function
 * listens to its event, as in `onclick`; one that is null, undefined or false is not set.
 * @returns {any}
 */
export function h(selector, ...rest) {
  return build("http://www.w3.org/1999/xhtml", selector, rest);
}

export function svg(selector, ...rest) {
  return build("http://www.w3.org/2000/svg", selector, rest);
}

/** Replaces the children. Arrays are flattened; null, undefined and false are skipped. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child == null || child === false) continue;
    element.append(child instanceof Node ? child : visible(String(child)));
  }
  return element;
}

export function uniqueId() {
  lastId += 1;
  return `element-${lastId}`;
}

/** Focuses an element that need not be a stop for the Tab key. */
export function focus(element, options) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus(options);
}

/** Whether the focused element has left the page, or there never was one. */
export function focusIsLost() {
  return document.activeElement === document.body;
}

function build(namespace, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  if (classes.length) element.classList.add(...classes);
  const hasAttributes = rest[0]?.constructor === Object;
  for (const [name, value] of Object.entries(hasAttributes ? rest[0] : {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest.slice(hasAttributes ? 1 : 0));
}

/** Writes them as JSON does, so that JSON which is copied from the page stays exact. */
export function visible(text) {
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(UNSEEN, (found) => found.split("").map(escape).join(""));
}
