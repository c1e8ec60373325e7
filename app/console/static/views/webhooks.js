import { ACTION_GROUPS, actionLabel } from "../core/actions.js";
import { ApiError, get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, integer } from "../core/format.js";
import { action, ask, tell } from "../ui/dialog.js";
import { branching, choice, group, input } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { announce, callout, link, pageHeader, table, time } from "../ui/parts.js";
import { showSecret } from "../ui/secret.js";

const WEBHOOKS = "/company/webhooks";
const MOST_COUNTED = 10_000;

export function webhooksView(view) {
  const columns = {
    Receiver: ({ url, id }) => [h("bdi", url), h("span.hint", id)],
    Events: ({ actions }) => actions?.map(actionLabel).join(", ") ?? "All",
    Waiting: ({ backlog }) => `${integer(backlog)}${backlog < MOST_COUNTED ? "" : " or more"}`,
    "Last result": lastResult,
    Actions: (webhook) => [
      action("Test", () => list.after(test(webhook))),
      action("Delete…", () => list.after(remove(webhook))),
    ],
  };
  const list = new PagedList(view, {
    name: "webhooks",
    source: () => async (_, signal) => ({ items: (await get(WEBHOOKS, {}, { signal })).webhooks, next_cursor: null }),
    draw: (webhooks) => table(webhooks, columns),
    empty: "Add one to hear of a freeze, a forget or a change that waits for review.",
  });
  return [
    pageHeader({
      title: "Webhooks",
      lead: ["Each gets the events of ", link("Activity", "activity"), " in order and signed, with no person's name."],
      actions: action("Add a webhook…", () => list.after(add()), "primary"),
    }),
    list.element,
  ];
}

function lastResult({ paused, last_result: result, failures, next_attempt_at_millis: next }) {
  if (paused) return ["Paused", h("span.hint", "This database was restored as a copy.")];
  if (!result) return h("span.muted", "Nothing sent yet");
  if (result.delivered) return ["Delivered", h("span.hint", time(result.at_millis))];
  return [`Failed: ${result.error}`, h("span.hint", counted(failures, "attempt"), next && [". Next: ", time(next)])];
}

async function add() {
  const boxes = Object.entries(ACTION_GROUPS).map(([legend, actions]) =>
    group(legend, h("div.choices", Object.entries(actions).map(([value, label]) => choice(label, "action", { value })))),
  );
  const added = await ask({
    title: "Add a webhook",
    body: [
      input("URL", "url", { type: "url", required: true, hint: "An https address on the public internet." }),
      branching("Events", "reach", { all: ["All"], some: ["Only these", boxes] }),
    ],
    confirm: "Add",
    run: (values) => {
      const actions = values.get("reach") === "all" ? null : values.getAll("action");
      if (actions?.length === 0) throw new ApiError({ code: "invalid_request", message: "Tick at least one event." });
      return write(WEBHOOKS, { url: values.get("url"), actions });
    },
  });
  if (added) await showSecret("The webhook is added", added.secret, "add the webhook anew");
  return added;
}

async function test({ id }) {
  const { result } = await write(`${WEBHOOKS}/test`, { webhook_id: id });
  if (result.delivered) announce(`Delivered: the receiver answered ${result.status}.`);
  else await tell("The sample was not delivered", callout("bad", `It failed: ${result.error}.`));
  // Only a sample that arrives changes its webhook.
  return result.delivered;
}

async function remove({ id, url, backlog }) {
  const done = await ask({
    title: "Delete this webhook?",
    body: [h("p", h("bdi", url)), backlog > 0 && callout("caution", `${counted(backlog, "event")} will never be sent.`)],
    confirm: "Delete",
    danger: true,
    run: () => write(`${WEBHOOKS}/delete`, { webhook_id: id }),
  });
  if (done) announce("The webhook is deleted.");
  return done;
}
