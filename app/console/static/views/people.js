import { fill, h } from "../core/dom.js";
import { everyItem } from "../core/listing.js";
import { fetched, posted } from "../core/sources.js";
import { linkedPlace } from "../ui/activity.js";
import { badge } from "../ui/badge.js";
import { filterBar, isFiltered, nameFilter } from "../ui/filters.js";
import { PagedList } from "../ui/list.js";
import { link, pageHeader, personLink, separated, table } from "../ui/parts.js";
import { FREEZES, covers } from "./freezes.js";

const COLUMNS = {
  Person: ([id]) => personLink(id),
  "Known to": ([, known]) => separated(known.map((each) => [placeOrShelf(each), each.mode && [" ", badge(each.mode)]]), ", "),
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
  return linkedPlace(learner) ?? "Their own notes";
}

/** Each with the `freezes` that hold for them, and the `mode` that these leave, if there are any. */
export function learners(members) {
  const source = posted("/company/learners/query", members);
  return async (cursor, signal) => {
    const [page, all] = await Promise.all([source(cursor, signal), everyItem(fetched(FREEZES, { limit: 100 }), signal)]);
    const withFreezes = (learner) => {
      const freezes = all.filter((freeze) => covers(freeze, learner));
      const mode = ["off", "frozen"].find((name) => freezes.some((freeze) => freeze.mode === name));
      return { ...learner, freezes, mode };
    };
    return { ...page, items: page.items.map(withFreezes) };
  };
}
