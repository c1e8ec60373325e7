import { may, mayOpen } from "../core/access.js";
import { fill, h } from "../core/dom.js";
import { integer } from "../core/format.js";
import { everyItem } from "../core/listing.js";
import { markingServed } from "../core/served.js";
import { searched } from "../core/sources.js";
import { activityLink } from "../ui/activity.js";
import { action } from "../ui/dialog.js";
import { PagedList } from "../ui/list.js";
import { link, pageHeader, parentLink, section, table } from "../ui/parts.js";
import { resourceTable } from "../ui/resources.js";
import { conversationList } from "./conversations.js";
import { freezeList } from "./freezes.js";
import { keyList } from "./keys.js";
import { memoryList } from "./memory.js";
import { learners, placeOrShelf } from "./people.js";
import { exportPerson, forgetPerson } from "./person-requests.js";
import { receiptList } from "./receipts.js";

const PLACE_COLUMNS = {
  "Project / agent": placeOrShelf,
  Values: ({ values }) => integer(values),
  "Ledger rows": ({ rows }) => integer(rows),
};

export function personView(view) {
  const { id } = view.parameters;
  const lists = {
    "Known to": new PagedList(view, {
      name: "agents",
      source: () => learners({ user_id: id, count_values: true }),
      draw: (items) => table(items, PLACE_COLUMNS),
      empty: "No agent holds anything on this person.",
    }),
    Freezes: freezeList(view, freezesOn(id), "None holds for them with an agent that knows them."),
    Conversations: conversationList(view, () => ({ person: id })),
    Memory: memoryList(view, () => ({ person: id }), null, refresh),
    "Private resources": new PagedList(view, {
      name: "private resources",
      source: () => markingServed(searched({ filter: { private_subject_id: id } })),
      draw: resourceTable,
      empty: "They own no experience, procedure or tool.",
    }),
    ...(mayOpen("keys") && { Keys: keyList(view, () => ({ subject: id })) }),
    ...(mayOpen("receipts") && { Receipts: receiptList(view, () => id, "They were never forgotten.") }),
  };
  const outcome = h("div");

  function refresh() {
    return Promise.all(Object.values(lists).map((list) => list.refresh()));
  }

  async function forget() {
    const receipt = await forgetPerson(id);
    if (!receipt) return;
    fill(outcome, receipt);
    await refresh();
  }

  const history = link("every change proposed about them", "review", { person: id, verdict: "any" });
  const mentions = link("find their name in other people's words", "find", { name: id });
  return [
    pageHeader({
      title: id,
      parent: parentLink("People", "people"),
      lead: ["What is held on this person now. See ", history, ", or ", mentions, "."],
      actions: [
        activityLink({ person: id }),
        may("company_erase") && [action("Export…", () => exportPerson(id)), action("Forget…", forget, "danger")],
      ],
    }),
    outcome,
    Object.entries(lists).map(([title, list]) => section(title, list.element)),
  ];
}

/** Their own, those of the agents that know them, and the company's. */
function freezesOn(user_id) {
  return async (_, signal) => {
    const known = await everyItem(learners({ user_id }), signal);
    const byId = new Map(known.flatMap(({ freezes }) => freezes).map((freeze) => [freeze.id, freeze]));
    return { items: [...byId.values()], next_cursor: null };
  };
}
