// Filters, which live in the address under the names of their inputs.

import { h } from "../core/dom.js";
import { input } from "./forms.js";

const TYPING_PAUSE_MILLIS = 300;

/** @param {import("../core/router.js").View} view @param {() => void} onChange */
export function filterBar(view, onChange, ...fields) {
  let timer;

  function apply() {
    clearTimeout(timer);
    if (view.signal.aborted) return;
    const values = Object.fromEntries(new FormData(form));
    const isSame = ([name, value]) => value === (view.parameters[name] ?? "");
    if (Object.entries(values).every(isSame)) return;
    view.setParameters(values);
    onChange();
  }

  function oninput({ target }) {
    clearTimeout(timer);
    if (target instanceof HTMLSelectElement) apply();
    else timer = setTimeout(apply, TYPING_PAUSE_MILLIS);
  }

  function onsubmit(event) {
    event.preventDefault();
    apply();
  }

  // Without a submit button, Enter does nothing in a form of several inputs.
  const submit = h("button", { hidden: true });
  const form = h("form.filters", { role: "search", oninput, onsubmit }, fields, submit);
  for (const control of form.elements) {
    if (view.parameters[control.name]) control.value = view.parameters[control.name];
  }
  return form;
}

export function nameFilter(label, name) {
  return input(label, name, { placeholder: "Any", title: "The whole name, in its exact case" });
}

export function ownerFilters() {
  return [
    nameFilter("Project", "project"),
    nameFilter("Agent", "agent"),
    nameFilter("Person", "person"),
  ];
}

/** What `ownerFilters` hold, as the API names it. */
export function owner({ project, agent, person }) {
  return { project_id: project, agent_id: agent, user_id: person };
}

export function isFiltered(view) {
  return () => Object.values(view.parameters).some(Boolean);
}
