// Light or dark: the system's preference, unless the user has chosen.

import { select } from "./forms.js";

const STORAGE_KEY = "learning-ledger:theme";
const root = document.documentElement;

export function restoreTheme() {
  try {
    root.dataset.theme = localStorage.getItem(STORAGE_KEY) ?? "system";
  } catch {
    root.dataset.theme = "system";
  }
}

export function themeSwitch() {
  const choices = { system: "System", light: "Light", dark: "Dark" };
  return select("Theme", "theme", choices, { value: root.dataset.theme, onchange: choose });
}

function choose({ target }) {
  root.dataset.theme = target.value;
  try {
    localStorage.setItem(STORAGE_KEY, target.value);
  } catch {
    // Storage is switched off, so the choice lasts until the page is reloaded.
  }
}
