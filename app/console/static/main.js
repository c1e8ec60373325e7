import { homePath, mayOpen, neededFor } from "./core/access.js";
import { fill, h } from "./core/dom.js";
import { keepsDigits } from "./core/json.js";
import { forgetVisits, leave, show } from "./core/router.js";
import { session, watchSession } from "./core/session.js";
import { takeArrival } from "./core/sso.js";
import { closeDialogs, tell } from "./ui/dialog.js";
import { link, pageHeader } from "./ui/parts.js";
import { shell } from "./ui/shell.js";
import { failureNotice } from "./ui/states.js";
import { restoreTheme } from "./ui/theme.js";
import { accountsView } from "./views/accounts.js";
import { activityView, ownActivityView } from "./views/activity.js";
import { changeView } from "./views/change.js";
import { conversationView } from "./views/conversation.js";
import { conversationsView } from "./views/conversations.js";
import { evidenceView } from "./views/evidence.js";
import { findView } from "./views/find.js";
import { freezesView } from "./views/freezes.js";
import { integrityView } from "./views/integrity.js";
import { keyView } from "./views/key.js";
import { keysView } from "./views/keys.js";
import { memoryView } from "./views/memory.js";
import { peopleView } from "./views/people.js";
import { personView } from "./views/person.js";
import { receiptsView } from "./views/receipts.js";
import { resourceView } from "./views/resource.js";
import { resourcesView } from "./views/resources.js";
import { retentionView } from "./views/retention.js";
import { reviewView } from "./views/review.js";
import { signInOnArrival, signInView } from "./views/sign-in.js";
import { snapshotsView } from "./views/snapshots.js";
import { ssoView } from "./views/sso.js";
import { traceView } from "./views/trace.js";
import { usageView } from "./views/usage.js";
import { webhooksView } from "./views/webhooks.js";

/** By path: what draws it, the menu entry it lies under, and the parameters it cannot do without. */
const ROUTES = new Map(
  Object.entries({
    resources: { draw: resourcesView },
    resource: { draw: resourceView, under: "resources", needs: ["kind", "id"] },
    evidence: { draw: evidenceView, under: "resources", needs: ["kind", "id", "type", "entry"] },
    trace: { draw: traceView, under: "resources", needs: ["kind", "id"] },
    review: { draw: reviewView },
    change: { draw: changeView, under: "review", needs: ["id"] },
    memory: { draw: memoryView },
    people: { draw: peopleView },
    person: { draw: personView, under: "people", needs: ["id"] },
    conversations: { draw: conversationsView },
    conversation: { draw: conversationView, under: "conversations", needs: ["project", "agent", "thread"] },
    find: { draw: findView },
    receipts: { draw: receiptsView },
    activity: { draw: activityView },
    "own-activity": { draw: ownActivityView },
    retention: { draw: retentionView },
    freezes: { draw: freezesView },
    snapshots: { draw: snapshotsView },
    integrity: { draw: integrityView },
    usage: { draw: usageView },
    keys: { draw: keysView },
    key: { draw: keyView, under: "keys", needs: ["id"] },
    accounts: { draw: accountsView },
    sso: { draw: ssoView },
    webhooks: { draw: webhooksView },
  }),
);

const app = document.getElementById("app");
let frame = null;
let failedSignOn = null;

function drawRoute(view) {
  const { draw, under = view.path, needs = [] } = ROUTES.get(view.path) ?? {};
  frame.enter(under);
  const home = [link("Go to the first page", homePath()), "."];
  if (draw && !mayOpen(view.path)) {
    const lead = [`It needs the capability ${neededFor(view.path)}, which an administrator can give you. `, home];
    return pageHeader({ title: "Your role cannot open this page", lead });
  }
  if (draw && needs.every((name) => view.parameters[name])) return draw(view);
  const lead = ["The address may be incomplete. ", home];
  return pageHeader({ title: "There is no such page", lead });
}

function navigate() {
  closeDialogs();
  if (frame) show(frame.main, drawRoute);
}

/** The address stays as it is throughout, so signing in leads back to the same place. */
function start(expired) {
  leave();
  const wasSignedIn = Boolean(frame);
  frame = session() && shell();
  // A sign-in in another tab can replace a session with no sign-out between.
  if (!frame || wasSignedIn) forgetVisits({ keepPlaces: Boolean(expired) });
  fill(app, frame?.element ?? signInView(expired, failedSignOn));
  navigate();
  if (!frame) (app.querySelector("input:invalid") ?? app.querySelector("button")).focus();
  else if (failedSignOn) tell("Single sign-on did not work", failureNotice(failedSignOn.failure));
  failedSignOn = null;
}

restoreTheme();
if (keepsDigits) {
  history.scrollRestoration = "manual";
  const arrival = takeArrival();
  if (arrival) {
    fill(app, h("main.sign-in", h("p", { role: "status" }, "Signing in…")));
    failedSignOn = await signInOnArrival(arrival);
  }
  addEventListener("popstate", navigate);
  watchSession(start);
} else {
  const lead = "It would round large numbers. Update it, or use a current Chrome, Firefox or Safari.";
  fill(app, h("main", pageHeader({ title: "This browser is too old", lead })));
}
