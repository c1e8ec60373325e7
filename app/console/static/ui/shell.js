// The frame around every view: the sidebar, which folds into a menu on a phone.

import { mayOpen } from "../core/access.js";
import { write } from "../core/api.js";
import { focus, h, uniqueId } from "../core/dom.js";
import { roleLabel } from "../core/roles.js";
import { address } from "../core/router.js";
import { endSession, session } from "../core/session.js";
import { action } from "./dialog.js";
import { icon } from "./icons.js";
import { changeOwnPassword } from "./own-password.js";
import { announce, separated } from "./parts.js";
import { themeSwitch } from "./theme.js";

const MENU = {
  Learning: [
    ["resources", "Resources", "list"],
    ["review", "Review", "tray"],
    ["memory", "Memory", "memory"],
  ],
  "Personal data": [
    ["people", "People", "person"],
    ["conversations", "Conversations", "conversation"],
    ["find", "Find", "search"],
    ["retention", "Retention and holds", "hourglass"],
    ["receipts", "Receipts", "receipt"],
  ],
  Controls: [
    ["activity", "Activity", "clock"],
    ["own-activity", "Your activity", "clock"],
    ["freezes", "Freezes", "freeze"],
    ["snapshots", "Snapshots", "undo"],
    ["integrity", "Integrity", "shield"],
    ["usage", "Usage", "bars"],
    ["keys", "Keys", "key"],
    ["accounts", "Accounts", "account"],
    ["sso", "Single sign-on", "door"],
    ["webhooks", "Webhooks", "more"],
  ],
};

export function brand() {
  const src = new URL("../logo.svg", import.meta.url).href;
  return h("div.brand", h("img", { src, alt: "", width: 26, height: 26 }), "Learning Ledger");
}

export function shell() {
  const main = h("main");
  const { name, company, capabilities = [], isLogin, bySso } = session();
  const menu = h(
    "div.menu",
    { id: uniqueId() },
    h("nav", { "aria-label": "Main" }, Object.entries(MENU).map(menuGroup)),
    h(
      "div.signed-in",
      themeSwitch(),
      h("div.line", h("p", h("strong", name), h("span.hint", separated([company, roleLabel(capabilities)]))), action("Sign out", signOut)),
      isLogin && !bySso && action("Change password…", changeOwnPassword, "quiet"),
    ),
  );
  const unfold = (isOpen) => (toggle.ariaExpanded = String(isOpen));
  const toggle = h(
    "button.menu-toggle",
    { "aria-controls": menu.id, onclick: () => unfold(toggle.ariaExpanded !== "true") },
    icon("menu"),
    "Menu",
  );
  const skip = h("button.skip", { onclick: () => focus(main.querySelector("h1")) }, "Skip to content");

  /** Marks the entry of the menu that a view belongs under. */
  function enter(path) {
    unfold(false);
    for (const entry of menu.querySelectorAll("a")) {
      entry.ariaCurrent = entry.hash === address(path) ? "page" : null;
    }
  }

  const element = h("div.shell", h("header.sidebar", skip, brand(), toggle, menu), main);
  return { element, main, enter };
}

function menuGroup([title, entries]) {
  const id = uniqueId();
  const entry = ([path, label, shape]) => h("li", h("a", { href: address(path) }, icon(shape), label));
  const isCovered = (path) => path === "own-activity" && mayOpen("activity");
  const open = entries.filter(([path]) => mayOpen(path) && !isCovered(path));
  return open.length > 0 && [h("p", { id }, title), h("ul", { "aria-labelledby": id }, open.map(entry))];
}

async function signOut() {
  const { isLogin, token } = session();
  endSession({ expired: false });
  if (!isLogin) return;
  await write("/logout", {}, { token }).catch((failure) => {
    if (failure.code === "unauthorized") return;
    announce("Signed out here, but the service was not told. The session ends within 15 minutes.");
  });
}
