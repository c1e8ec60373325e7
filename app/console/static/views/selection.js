// Deciding many pending changes at once, and from the keyboard.

import { write } from "../core/api.js";
import { fill, focus, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { inFormWords } from "../core/wording.js";
import { action, ask, tell } from "../ui/dialog.js";
import { choice, textArea } from "../ui/forms.js";
import { announce, bullets, separated } from "../ui/parts.js";
import { isDeletion, name } from "./change-card.js";

const MOST_AT_ONCE = 100;
const KEYS = { "↓ ↑": "move", x: "select", a: "select all", k: "keep", r: "reject" };

export class Selection {
  #refresh;
  #listed = [];
  /** By the change as it was drawn, so that one which was read again must be chosen again. */
  #boxes = new Map();
  #all = choice("Select all", null, { onchange: ({ target }) => this.#selectAll(target.checked) });
  #count = h("span.hint", { role: "status" });
  #keep = action("Keep selected…", () => this.#decide("kept"), "primary");
  #reject = action("Reject selected…", () => this.#decide("rejected"));
  element = h(
    "div.line.selection",
    { hidden: true },
    h("div.actions", this.#all, this.#keep, this.#reject, this.#count),
    h("p.hint", separated(Object.entries(KEYS).map(([key, does]) => h("span", h("kbd", key), ` ${does}`)))),
  );

  /** @param {import("../core/router.js").View} view @param {() => Promise<void>} refresh */
  constructor(view, refresh) {
    this.#refresh = refresh;
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal: view.signal });
  }

  /** Call with all that is listed, before asking for their boxes. */
  show(changes) {
    const chosen = new Set(this.#chosen());
    const box = (change) =>
      h("input", {
        type: "checkbox",
        checked: chosen.has(change),
        "aria-label": `Select ${name(change)}`,
        onchange: () => this.#update(),
      });
    this.#listed = changes;
    this.#boxes = new Map(changes.filter(({ verdict }) => verdict === "pending").map((each) => [each, box(each)]));
    this.#update();
  }

  boxFor(change) {
    return this.#boxes.get(change);
  }

  #chosen() {
    return [...this.#boxes].filter(([, box]) => box.checked).map(([change]) => change);
  }

  #selectAll(checked) {
    for (const box of this.#boxes.values()) box.checked = checked;
    this.#update();
  }

  #update() {
    const count = this.#chosen().length;
    const all = this.#all.control;
    this.element.hidden = !this.#boxes.size;
    all.checked = count > 0 && count === this.#boxes.size;
    all.indeterminate = count > 0 && !all.checked;
    this.#keep.disabled = this.#reject.disabled = !count;
    fill(this.#count, count > 0 && `${count} selected`);
  }

  #onKey(event) {
    const { key, target } = event;
    const isTyping = target.matches("input:not([type=checkbox]), select, textarea");
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (isTyping || isModified || !this.#boxes.size || document.querySelector("dialog[open]")) return;
    const cards = [...document.querySelectorAll("main [data-row]")];
    const index = cards.findIndex((card) => card.contains(target));
    const box = this.#boxes.get(this.#listed[index]);
    const press = (button) => {
      if (event.repeat) return; // A key that is held must not decide what nobody has read.
      if (this.#chosen().length) button.click();
      else if (box) this.#decideOne(button, this.#listed[index]);
    };
    const act = {
      ArrowDown: () => focus(cards[Math.min(index + 1, cards.length - 1)]),
      ArrowUp: () => focus(cards[Math.max(index - 1, 0)]),
      x: () => box?.click(),
      a: () => this.#all.control.click(),
      k: () => press(this.#keep),
      r: () => press(this.#reject),
    }[key];
    if (!act) return;
    event.preventDefault();
    act();
  }

  #decideOne(button, change) {
    this.#boxes.get(change).click();
    button.click();
  }

  async #decide(verdict) {
    // The oldest first, as they were proposed.
    const changes = this.#chosen().reverse();
    const isPlain = verdict === "kept" && changes.length === 1 && !isDeletion(changes[0]);
    const run = (values) => send(changes, verdict, values?.get("reason") || null);
    const results = await (isPlain ? run() : ask({ ...question(changes, verdict), run }));
    if (!results) return;
    const refusals = results.flatMap(({ error }, index) => (error ? [refusal(changes[index], error)] : []));
    announce(`${counted(results.length - refusals.length, "change")} ${verdict}.`);
    await this.#refresh();
    if (refusals.length) await tell(`${counted(refusals.length, "change")} could not be ${verdict}`, bullets(refusals));
  }
}

function question(changes, verdict) {
  const verb = verdict === "kept" ? "Keep" : "Reject";
  const deletions = changes.filter(isDeletion).map(name);
  const effect =
    verdict === "kept"
      ? [h("p", "Each takes effect as it is shown."), deletions.length > 0 && [h("p", h("strong", "These will be deleted:")), bullets(deletions)]]
      : h("p", "They never take effect. This is final.");
  return {
    title: `${verb} ${counted(changes.length, "change")}?`,
    body: [effect, textArea("Reason", "reason", { hint: "Optional." })],
    confirm: verb,
  };
}

async function send(changes, verdict, reason) {
  const results = [];
  for (let start = 0; start < changes.length; start += MOST_AT_ONCE) {
    const batch = changes.slice(start, start + MOST_AT_ONCE);
    const members = { change_ids: batch.map(({ id }) => id), plans: batch.map(({ if_kept }) => if_kept.plan) };
    results.push(...(await write("/company/changes/decide", { ...members, verdict, reason })).results);
  }
  return results;
}

function refusal(change, { code, message }) {
  const why = code === "revision_conflict" ? "Its document changed after this page was read" : inFormWords(message).sentence;
  return [h("strong", name(change)), `: ${why}.`];
}
