// Modal dialogs, and buttons whose work takes a request. Focus returns to whatever opened one.

import { fill, focus, h, uniqueId } from "../core/dom.js";
import { failureNotice, formFailure } from "./states.js";

/**
 * Resolves to what `run` gave, or to null if the user backed out. A failure is shown in the dialog,
 * which keeps what was typed. Focus starts on the first field, or else on the title.
 * @param {object} options
 * @param {string} options.title
 * @param {any} options.body
 * @param {any} [options.footer] Stays in view beside the buttons while the body scrolls.
 * @param {string} [options.confirm] The label of the button that calls `run`.
 * @param {(values: FormData) => Promise<any>} [options.run]
 * @param {boolean} [options.danger]
 * @param {string} [options.dismiss]
 */
export function ask({ title, body, footer, confirm, run, danger = false, dismiss = "Cancel" }) {
  const { promise, resolve } = Promise.withResolvers();
  const heading = h("h2", { id: uniqueId() }, title);
  const problem = h("div");
  const submit = confirm && h(danger ? "button.danger.solid" : "button.primary", confirm);
  const cancel = h("button", { type: "button", onclick: () => isBusy || dialog.close() }, dismiss);
  let isBusy = false;
  let result = null;

  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy || !run) return;
    isBusy = true;
    submit.ariaDisabled = "true";
    fill(problem);
    try {
      result = await run(new FormData(form));
      dialog.close();
    } catch (failure) {
      fill(problem, formFailure(form, failure));
    }
    isBusy = false;
    submit.ariaDisabled = null;
    if (!dialog.open) resolve(result);
  }

  function onclose() {
    dialog.remove();
    // An answer that is on its way may hold a secret, which is never sent again.
    if (!isBusy) resolve(result);
  }

  const content = h("div.dialog-body", { tabindex: 0 }, body);
  const end = h("div.dialog-end", footer, problem, h("div.actions", cancel, submit));
  const form = h("form", { onsubmit }, heading, content, end);
  const oncancel = (event) => isBusy && event.preventDefault();
  const dialog = h("dialog", { "aria-labelledby": heading.id, onclose, oncancel }, form);
  document.body.append(dialog);
  dialog.showModal();
  const first = content.querySelector(":is(input, select, textarea):enabled");
  // Without a field, only this stop lets the keyboard scroll it.
  const offerStop = () =>
    first || content.scrollHeight <= content.clientHeight ? content.removeAttribute("tabindex") : (content.tabIndex = 0);
  offerStop();
  new ResizeObserver(offerStop).observe(content);
  // A field below the fold would pull the dialog past what should be read first.
  const isInSight = first?.getBoundingClientRect().bottom <= content.getBoundingClientRect().bottom;
  focus(isInSight ? first : heading);
  return promise;
}

export function tell(title, ...body) {
  return ask({ title, body, dismiss: "Close" });
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** A button that ignores presses while its work goes on, and reports a failure. */
export function action(label, work, style = null) {
  async function onclick() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      await work();
    } catch (failure) {
      if (button.isConnected) tell("That did not work", failureNotice(failure));
    }
    button.ariaDisabled = null;
  }

  const button = h("button", { type: "button", class: style, onclick }, label);
  return button;
}
