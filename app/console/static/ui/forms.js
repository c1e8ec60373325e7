// Labelled inputs. Names are exact in this service, so nothing typed is trimmed or corrected.

import { h, uniqueId } from "../core/dom.js";
import { ROLES } from "../core/roles.js";

const LITERAL = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

export function input(label, name, { hint = null, ...attributes } = {}) {
  return field(label, hint, h("input", { name, ...LITERAL, ...attributes }));
}

export function passwordField(label, name = "password") {
  return input(label, name, {
    type: "password",
    required: true,
    minlength: 8,
    autocomplete: "new-password",
    hint: "At least 8 characters.",
  });
}

export function textArea(label, name, { hint = null, value = "", ...attributes } = {}) {
  const control = h("textarea", { name, rows: 2, ...LITERAL, ...attributes });
  control.value = value;
  return field(label, hint, control);
}

/** @param {Record<string, string>} choices The label of each value. */
export function select(label, name, choices, { hint = null, value = "", ...attributes } = {}) {
  return field(label, hint, h("select", { name, ...attributes }, options(choices, value)));
}

export function options(choices, chosen) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return Object.entries(choices).map(option);
}

/** A checkbox, unless the attributes give another `type`. */
export function choice(label, name, { hint = null, ...attributes } = {}) {
  const control = h("input", { type: "checkbox", name, ...attributes });
  return h("label.choice", control, h("span", label, hint && h("span.hint", hint)));
}

export function group(legend, ...content) {
  return h("fieldset", h("legend", legend), content);
}

export function row(...fields) {
  return h("div.field-row", fields);
}

/**
 * A select, and under it the fields of the chosen value. The others are neither checked nor sent.
 * A first value that is empty makes the user choose.
 * @param {Record<string, [string, ...any]>} branches The label of each value, then its fields.
 */
export function branching(label, name, branches, value = Object.keys(branches)[0]) {
  const entries = Object.entries(branches);
  const labels = Object.fromEntries(entries.map(([own, [text]]) => [own, text]));
  const panels = entries.map(([own, [, ...fields]]) => [own, h("fieldset", fields)]);
  const reveal = (chosen) => {
    for (const [own, panel] of panels) panel.hidden = panel.disabled = own !== chosen;
  };
  reveal(value);
  const onchange = ({ target }) => reveal(target.value);
  return [select(label, name, labels, { value, onchange, required: true }), panels.map(([, panel]) => panel)];
}

/** One branch for each role, which says what it allows. */
export function roleBranches() {
  const branch = ([role, { label, about }]) => [role, [label, h("p.hint", about)]];
  return Object.fromEntries(Object.entries(ROLES).map(branch));
}

function field(label, hint, control) {
  control.id = uniqueId();
  const note = hint && h("p.hint", { id: uniqueId() }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div.field", h("label", { for: control.id }, label), control, note);
}
