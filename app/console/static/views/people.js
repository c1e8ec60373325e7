import { fill, h } from "../core/dom.js";
import { posted } from "../core/sources.js";
import { filterBar, isFiltered, nameFilter } from "../ui/filters.js";
import { PagedList } from "../ui/list.js";
import { link, pageHeader, personLink, place, separated, table } from "../ui/parts.js";

const COLUMNS = {
  Person: ([id]) => personLink(id),
  "Known to": ([, known]) => separated(known.map(placeOrShelf), ", "),
};

export function peopleView(view) {
  const { parameters } = view;
  const list = new PagedList(view, {
    name: "people",
    source: () => learners({ user_id: parameters.person, project_id: parameters.project }),
    gather: (items) => [...Map.groupBy(items, ({ user_id }) => user_id)],
    draw: (people) => table(people, COLUMNS),
    empty: "A person appears here once an agent stores something about them.",
    isFiltered: isFiltered(view),
  });
  // Someone of whom no agent has learned anything can still have keys, and can be forgotten.
  const direct = h("p.direct");
  const offerDirect = () => {
    const { person: id } = parameters;
    fill(direct, id && link(`See all that is held on “${id}”`, "person", { id }));
  };

  function onChange() {
    offerDirect();
    list.restart();
  }

  offerDirect();
  const lead = "Everyone about whom an agent holds something. Open a person to export or forget them.";
  return [
    pageHeader({ title: "People", lead }),
    filterBar(view, onChange, nameFilter("Person", "person"), nameFilter("Project", "project")),
    direct,
    list.element,
  ];
}

export function placeOrShelf(learner) {
  return place(learner) ?? "Their own notes";
}

export function learners(members) {
  return posted("/company/learners/query", members);
}
