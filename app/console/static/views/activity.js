import { ACTION_GROUPS, actionLabel } from "../core/actions.js";
import { read } from "../core/api.js";
import { KINDS, fromParameters } from "../core/catalog.js";
import { h } from "../core/dom.js";
import { dateAndTime, exactTime, words } from "../core/format.js";
import { pretty } from "../core/json.js";
import { linkedPlace } from "../ui/activity.js";
import { shownUsername } from "../ui/actors.js";
import { action, tell } from "../ui/dialog.js";
import { filterBar, isFiltered, nameFilter, owner, ownerFilters } from "../ui/filters.js";
import { input, options, select } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { code, link, pageHeader, personLink, table } from "../ui/parts.js";
import { resourceLink } from "../ui/resources.js";

const PAGE = 50;
const TOMBSTONE = /^[0-9a-f]{64}$/;

const COLUMNS = {
  When: ({ at_millis }) => h("time", { datetime: exactTime(at_millis) }, dateAndTime(at_millis)),
  Who: (event) => who(event.actor, event.action),
  What: (event) => [actionLabel(event.action), h("span.hint", what(event.target))],
  "Project / agent": ({ target }) => linkedPlace(target),
  Person: ({ target }) => personLink(target.user_id),
  Actions: (event) => action("Open…", () => tell(actionLabel(event.action), code(pretty(event)))),
};

export function activityView(view) {
  return [
    pageHeader({ title: "Activity", lead: lead(view.parameters) }),
    ...feed(view, "/company/activity", nameFilter("By key", "key")),
  ];
}

/** For a reviewer, who may not audit others. */
export function ownActivityView(view) {
  return [
    pageHeader({ title: "Your activity", lead: "What you did, newest first, as those who audit the company see it." }),
    ...feed(view, "/company/activity/own"),
  ];
}

function feed(view, route, ...moreFilters) {
  const list = new PagedList(view, {
    name: "events",
    source: () => {
      const members = { ...filtersOf(view.parameters), limit: PAGE };
      return (cursor, signal) => read(route, { ...members, cursor }, { signal });
    },
    draw: (events) => table(events, COLUMNS),
    isFiltered: isFiltered(view),
  });
  const time = (label, name) => input(label, name, { type: "datetime-local", step: 1 });
  const fields = [
    actionFilter(view.parameters.actions),
    ownerFilters(),
    ...moreFilters,
    time("From", "since"),
    time("Before", "until"),
  ];
  return [filterBar(view, () => list.restart(), fields), list.element];
}

/** A resource's place is kept apart from the filters, which can change without losing it. */
export function resourceFilters({ kind, id, project, agent, mission, owner }) {
  return { kind, target: id, in_project: project, in_agent: agent, mission, owner };
}

function resourceOf({ kind, target, in_project, in_agent, mission, owner }) {
  return fromParameters({ kind, id: target, project: in_project, agent: in_agent, mission, owner });
}

function filtersOf(parameters) {
  const { actions, key, kind, target, since, until } = parameters;
  // What is no time goes as it is, for the service to say so.
  const millis = (text) => text && (Number.isNaN(Date.parse(text)) ? text : Date.parse(text));
  return {
    ...owner(parameters),
    ...(kind ? { resource: resourceOf(parameters) } : { target_id: target }),
    actions: actions?.split(","),
    credential_id: key,
    since_millis: millis(since),
    until_millis: millis(until),
  };
}

function lead(parameters) {
  const { kind, target } = parameters;
  if (!target) return "Who did what, newest first: every write, every sign-in and every look at personal content.";
  const noun = KINDS.get(kind)?.singular.toLowerCase();
  const named = noun ? [`the ${noun} `, resourceLink(target, resourceOf(parameters))] : h("bdi", target);
  return ["Only what was done to ", named, ". ", link("Show all activity", "activity"), "."];
}

function actionFilter(chosen = "") {
  const groups = Object.entries(ACTION_GROUPS).map(([label, actions]) => [
    label,
    { [Object.keys(actions).join()]: `${label}: all`, ...actions },
  ]);
  // An address can hold any set of actions, which changing another filter must not drop.
  const isOffered = !chosen || groups.some(([, choices]) => Object.hasOwn(choices, chosen));
  const own = isOffered ? {} : { [chosen]: chosen.split(",").map(actionLabel).join(", ") };
  const field = select("Action", "actions", { "": "Any", ...own });
  field.querySelector("select").append(...groups.map(([label, choices]) => h("optgroup", { label }, options(choices))));
  return field;
}

function who({ credential_id, subject_id, account_id, username }, done) {
  if (!credential_id) return done.startsWith("company.") ? "The operator" : "The service";
  const subject = TOMBSTONE.test(subject_id) ? "A forgotten person" : (subject_id ?? credential_id);
  const name = username ? shownUsername({ id: account_id, username }) : subject;
  return [link(name, "activity", { key: credential_id }), h("span.hint", username ? "signed in" : "with a key")];
}

function what({ type, id, kind, project_id, agent_id, resource }) {
  if (resource) return resourceLink(id, resource);
  if (!id) return kind && words(kind);
  // An id may begin with its time, so its end tells more.
  const named = `${words(kind ?? type)} …${id.slice(-8)}`;
  if (type === "change") return link(named, "change", { id });
  if (type === "thread") return link(id, "conversation", { project: project_id, agent: agent_id, thread: id });
  if (type === "key") return link(`Key ${id.slice(0, 8)}`, "key", { id });
  if (type === "account") return link(`Account ${id.slice(0, 8)}`, "accounts", { id });
  return link(named, "activity", { target: id });
}
