import { read } from "../core/api.js";
import { KINDS, isCompanyWide } from "../core/catalog.js";
import { fill, h } from "../core/dom.js";
import { integer, words } from "../core/format.js";
import { inTurn, narrowed } from "../core/listing.js";
import { markingServed } from "../core/served.js";
import { scanned, searched } from "../core/sources.js";
import { toneOf } from "../ui/badge.js";
import { filterBar, isFiltered, nameFilter } from "../ui/filters.js";
import { input, options, select } from "../ui/forms.js";
import { PagedList } from "../ui/list.js";
import { pageHeader } from "../ui/parts.js";
import { resourceTable } from "../ui/resources.js";
import { loaded } from "../ui/states.js";
import { firstSteps } from "./first-steps.js";

const SCOPE_FILTERS = ["project", "agent", "owner", "mission", "visibility"];
const MATCHES = { "": "Word starts", anywhere: "Anywhere" };
const VISIBILITIES = { "": "Any", shared: "Shared", private: "Private" };

export function resourcesView(view) {
  const { parameters } = view;
  const list = new PagedList(view, {
    name: "resources",
    source: () => markingServed(source(parameters)),
    draw: resourceTable,
    empty: "Experiences, procedures and tools appear here as agents record them.",
    isFiltered: isFiltered(view),
    onRefresh: () => counts.reload(),
  });
  const filters = filterBar(view, () => list.restart(), filterFields(parameters));
  const counts = loaded(view, {
    keepAs: "counts",
    read: (request) => read("/company/learning/summary", {}, request),
    draw: ({ counts }) => (counts.length || parameters.kind ? tiles(counts, parameters.kind, chooseKind) : firstSteps()),
  });
  counts.classList.add("counts");

  function chooseKind(kind) {
    const { status } = parameters;
    view.setParameters({ kind, status: statusesOf(kind).includes(status) ? status : null });
    if (isCompanyWide(kind)) {
      view.setParameters(Object.fromEntries(SCOPE_FILTERS.map((name) => [name, null])));
    }
    fitFilters();
    list.restart();
  }

  function fitFilters() {
    const choices = { "": "Any", ...labelled(statusesOf(parameters.kind)) };
    fill(filters.elements.status, options(choices, parameters.status));
    for (const name of SCOPE_FILTERS) {
      const control = filters.elements[name];
      control.disabled = isCompanyWide(parameters.kind);
      if (control.disabled) control.value = "";
    }
  }

  fitFilters();
  const lead = "All that your agents have recorded. Being listed here does not mean approved.";
  return [pageHeader({ title: "Resources", lead }), counts, filters, list.element];
}

function filterFields({ match, mission, visibility }) {
  return [
    input("Search", "text", { type: "search", placeholder: "Title, id or instructions" }),
    select("Status", "status", {}),
    nameFilter("Project", "project"),
    nameFilter("Agent", "agent"),
    nameFilter("Owner", "owner"),
    h(
      "details",
      { open: Boolean(match || mission || visibility) },
      h("summary", "More filters"),
      h(
        "div.filters",
        select("Match", "match", MATCHES, { title: "“Anywhere” scans titles and ids, a part at a time" }),
        nameFilter("Mission", "mission"),
        select("Visibility", "visibility", VISIBILITIES),
      ),
    ),
  ];
}

function source({ kind, status, text, match, project, agent, owner, mission, visibility }) {
  const scope = {
    project_id: project,
    agent_id: agent,
    mission_id: mission,
    private_subject_id: owner,
    visibility,
  };
  const filter = { ...scope, text: text?.trim() || null };
  if (match !== "anywhere") return searched({ kind, status, filter });

  // A scan takes one kind at a time, and knows nothing of statuses.
  const isScoped = Object.values(scope).some(Boolean);
  const fits = (name) =>
    !(isScoped && isCompanyWide(name)) && (!status || statusesOf(name).includes(status));
  const kinds = kind ? [kind] : [...KINDS.keys()].filter(fits);
  const scans = inTurn(kinds.map((name) => scanned("/query", { kind: name, filter })));
  return narrowed(scans, (entry) => !status || entry.status === status);
}

function tiles(counts, chosen, onChoose) {
  function tile([kind, { plural, statuses }]) {
    const own = counts.filter((each) => each.kind === kind && each.count > 0);
    own.sort((a, b) => statuses.indexOf(a.status) - statuses.indexOf(b.status));
    const total = own.reduce((sum, { count }) => sum + count, 0);
    const part = ({ status, count }) => [
      h(`span.share.${toneOf(status)}`, `${integer(count)} ${words(status).toLowerCase()}`),
      " ",
    ];
    return h(
      "button.tile",
      { "aria-pressed": String(kind === chosen), onclick: (event) => toggle(event, kind) },
      h("span.line", h("span", plural), " ", h("strong", integer(total))),
      " ",
      h("span.hint", own.length ? own.map(part) : "None yet"),
    );
  }

  function toggle({ currentTarget: pressed }, kind) {
    const isChosen = pressed.ariaPressed !== "true";
    for (const each of group.children) each.ariaPressed = String(isChosen && each === pressed);
    onChoose(isChosen ? kind : null);
  }

  const label = "Counts for the whole company. Press a kind to list only that.";
  const group = h("div.tiles", { role: "group", "aria-label": label }, [...KINDS].map(tile));
  return group;
}

function statusesOf(kind) {
  const every = () => [...new Set([...KINDS.values()].flatMap(({ statuses }) => statuses))].sort();
  return KINDS.get(kind)?.statuses ?? every();
}

function labelled(names) {
  return Object.fromEntries(names.map((name) => [name, words(name)]));
}
