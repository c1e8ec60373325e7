import { ApiError, get, read, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { session } from "../core/session.js";
import { action, ask } from "../ui/dialog.js";
import { group, input, textArea } from "../ui/forms.js";
import { announce, callout, card, facts, link, pageHeader, section, table, time } from "../ui/parts.js";
import { loaded } from "../ui/states.js";

const ROLES = ["admin", "privacy", "reviewer", "viewer", "auditor"];

export function ssoView(view) {
  return [
    pageHeader({
      title: "Single sign-on",
      lead: "People sign in through your OpenID Connect provider, which decides their role each time.",
    }),
    loaded(view, { read: (options) => get("/company/sso", {}, options), draw: settings }),
  ];
}

function settings({ provider, redirect_uri, sign_in_url }, reload) {
  const then = (work) => async () => (await work(provider)) && reload();
  const here = new URL(".", location.href).href;
  const registering = section(
    "At the provider",
    !redirect_uri.startsWith(`${here}console/`) &&
      callout("caution", `The service does not know that it is reached at ${here}. Its operator must set LEDGER_PUBLIC_URL.`),
    input("Redirect URI", "redirect_uri", {
      value: redirect_uri,
      readonly: true,
      hint: "Register a web application with a client secret and this address.",
    }),
  );
  if (!provider) {
    const setUp = action("Set up…", then(edit), "primary");
    return [registering, section("Provider", h("p", "Single sign-on is off."), h("div.actions", setUp))];
  }
  const { issuer, client_id, roles_claim, roles, scopes, set_at_millis } = provider;
  return [
    section(
      "Provider",
      card(
        facts({
          Issuer: issuer,
          "Client id": client_id,
          Scopes: ["openid", "profile", "email", ...scopes].join(" "),
          "Roles claim": roles_claim,
          Set: time(set_at_millis),
        }),
      ),
      h(
        "div.actions",
        action("Edit…", then(edit), "primary"),
        action("Test the connection", test),
        action("Turn off…", then(turnOff), "danger"),
      ),
    ),
    section(
      "Roles",
      table(Object.entries(roles), { Value: ([value]) => value, Role: ([, role]) => words(role) }),
      h("p.hint", "Whoever has none of these values gets no access. The others appear under ", link("Accounts", "accounts"), "."),
    ),
    section("For your people", input("Sign-in link", "sign_in_url", { value: sign_in_url, readonly: true })),
    registering,
  ];
}

async function edit(provider) {
  const required = true;
  const valuesOf = (role) => Object.keys(provider?.roles ?? {}).filter((value) => provider.roles[value] === role);
  const roleField = (role) => textArea(words(role), role, { rows: 1, value: valuesOf(role).join("\n") });
  const done = await ask({
    title: provider ? "Edit single sign-on" : "Set up single sign-on",
    body: [
      input("Issuer", "issuer", { required, value: provider?.issuer, hint: "A URL, exactly as the provider spells it." }),
      input("Client id", "client_id", { required, value: provider?.client_id }),
      input("Client secret", "client_secret", {
        type: "password",
        required: !provider,
        autocomplete: "new-password",
        hint: provider ? "Leave it empty to keep the one that is stored." : "It is never shown again.",
      }),
      input("Scopes", "scopes", { value: provider?.scopes.join(" "), hint: "Any beside openid, profile and email." }),
      input("Roles claim", "roles_claim", { required, value: provider?.roles_claim, hint: "Such as groups or roles." }),
      group("The claim's values for each role, one on a line", ROLES.map(roleField)),
      provider && h("p.hint", "A change that could take a role from anyone ends every session that came by single sign-on."),
    ],
    confirm: "Save",
    run: (values) =>
      write("/company/sso", {
        issuer: values.get("issuer"),
        client_id: values.get("client_id"),
        client_secret: values.get("client_secret") || null,
        roles_claim: values.get("roles_claim"),
        roles: rolesIn(values),
        scopes: values.get("scopes").split(/[\s,]+/).filter(Boolean),
      }),
  });
  if (done) announce("The settings are saved.");
  return done;
}

function rolesIn(values) {
  const roles = new Map();
  for (const role of ROLES) {
    for (const value of values.get(role).split(/\r?\n/).filter((line) => line.trim())) {
      if ((roles.get(value) ?? role) !== role) {
        throw new ApiError({ code: "invalid_request", message: `The value ${value} can have only one role.` });
      }
      roles.set(value, role);
    }
  }
  return Object.fromEntries(roles);
}

async function test() {
  await read("/login/sso", { tenant_id: session().company }, { token: null });
  announce("The provider answers, and its issuer matches. A sign-in tests the rest.");
}

async function turnOff() {
  const done = await ask({
    title: "Turn single sign-on off?",
    body: [
      h("p", "Its sessions end, and the client secret is dropped. Keys and passwords go on working."),
      session().bySso && callout("bad", "You signed in by single sign-on, and will need a key or a password."),
    ],
    confirm: "Turn off",
    danger: true,
    run: () => write("/company/sso/remove"),
  });
  if (done) announce("Single sign-on is off.");
  return done;
}
