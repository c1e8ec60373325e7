import { get, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { integer, words } from "../core/format.js";
import { roleLabel } from "../core/roles.js";
import { beginSession, session } from "../core/session.js";
import { activityLink } from "../ui/activity.js";
import { actorLink } from "../ui/actors.js";
import { badge } from "../ui/badge.js";
import { action, ask } from "../ui/dialog.js";
import { advanced, announce, bullets, callout, card, facts, pageHeader, parentLink, place, retitle, section, separated, timeline } from "../ui/parts.js";
import { showSecret } from "../ui/secret.js";
import { loaded } from "../ui/states.js";
import { createAccount } from "./accounts.js";
import { CAPABILITIES } from "./key-issuing.js";
import { expiry, keyStatus } from "./keys.js";

export function keyView(view) {
  const { id: key } = view.parameters;
  const actions = [activityLink({ key }), activityLink({ target: key }, "Changes to it")];
  const header = pageHeader({ title: "Key", parent: parentLink("Keys", "keys"), actions });
  const read = (request) => get(pathOf(view.parameters), {}, request);

  function draw({ credential }, reload) {
    const { id, spec, history } = credential;
    const status = keyStatus(credential);
    const capabilities = spec.capabilities.map((name) => [name, CAPABILITIES[name]]);
    const reloadAfter = (work) => async () => (await work(credential)) && reload();
    retitle(header, `Key of ${spec.subject_id}`);
    return [
      card(
        facts({
          Status: badge(status),
          Role: roleLabel(spec.capabilities),
          Expires: expiry(spec),
          "Requests per minute": integer(spec.requests_per_minute),
          Scope: reach(spec),
        }),
        status === "active" &&
          h(
            "div.actions",
            action("Rotate…", reloadAfter(rotate)),
            action("Create an account…", () => createAccount(id)),
            action("Revoke…", reloadAfter(revoke), "danger"),
          ),
      ),
      section("Capabilities", card(facts(Object.fromEntries(capabilities)))),
      section("History", card(timeline(history.map(event)))),
      advanced(credential, { Id: id }),
    ];
  }

  return [header, loaded(view, { read, draw })];
}

function pathOf({ id }) {
  return `/credentials/${encodeURIComponent(id)}`;
}

function reach({ grants, scope_policy: policy }) {
  if (!policy) {
    const grant = (scope) => separated([place(scope), scope.mission_id, scope.visibility]);
    return bullets(grants.map(grant)) ?? "None";
  }
  const chosen = (name) => {
    const { mode, ids } = policy[name];
    return `${words(name)}: ${mode === "all" ? "all" : ids.join(", ") || "none"}`;
  };
  return bullets([
    chosen("projects"),
    chosen("agents"),
    chosen("missions"),
    `Work outside a mission: ${policy.allow_unassigned_mission ? "yes" : "no"}`,
    `Data: ${policy.visibilities.join(" and ")}`,
  ]);
}

function event({ action: name, actor_id, actor_account, at_millis }) {
  const actor = actorLink({ credential_id: actor_id, account_id: actor_account });
  return { heading: h("strong", words(name)), at: at_millis, detail: ["By ", actor] };
}

async function rotate(credential) {
  const signedIn = session();
  const { credentialId, isLogin } = signedIn;
  const isOwn = credential.id === credentialId;
  const rotated = await ask({
    title: "Rotate this key?",
    body: [
      h("p", "It gets a new secret. The old one stops working at once, as do sessions of its accounts."),
      isOwn && isLogin && callout("caution", "Your account acts as this key, so you will sign in again."),
    ],
    confirm: "Rotate",
    run: () => write(`${pathOf(credential)}/rotate`, { expected_revision: credential.revision }),
  });
  if (!rotated) return null;
  if (isOwn && !isLogin) beginSession({ ...signedIn, token: rotated.secret });
  await showSecret("The key is rotated", rotated.secret);
  return rotated;
}

async function revoke(credential) {
  const warning = "You are signed in with this key. Make sure that another administrator's key works.";
  const revoked = await ask({
    title: `Revoke this key of ${credential.spec.subject_id}?`,
    body: [
      h("p", "It stops working at once and for good, as do its accounts. What it wrote stays."),
      credential.id === session().credentialId && callout("bad", warning),
    ],
    confirm: "Revoke",
    danger: true,
    run: () => write(`${pathOf(credential)}/revoke`, { expected_revision: credential.revision }),
  });
  if (revoked) announce("The key is revoked.");
  return revoked;
}
