import { fill, h } from "../core/dom.js";
import { integer } from "../core/format.js";
import { searched } from "../core/sources.js";
import { action } from "../ui/dialog.js";
import { PagedList } from "../ui/list.js";
import { link, pageHeader, section, table } from "../ui/parts.js";
import { resourceTable } from "../ui/resources.js";
import { conversationList } from "./conversations.js";
import { keyList } from "./keys.js";
import { memoryList } from "./memory.js";
import { learners, placeOrShelf } from "./people.js";
import { exportPerson, forgetPerson } from "./person-requests.js";

const PLACE_COLUMNS = {
  "Project / agent": placeOrShelf,
  "Ledger rows": ({ rows }) => integer(rows),
};

export function personView(view) {
  const { id } = view.parameters;
  const lists = {
    "Known to": new PagedList(view, {
      name: "agents",
      source: () => learners({ user_id: id }),
      draw: (items) => table(items, PLACE_COLUMNS),
      empty: "No agent holds anything on this person.",
    }),
    Conversations: conversationList(view, () => ({ person: id })),
    Memory: memoryList(view, () => ({ person: id })),
    "Private resources": new PagedList(view, {
      name: "private resources",
      source: () => searched({ filter: { private_subject_id: id } }),
      draw: resourceTable,
      empty: "They own no experience, procedure or tool.",
    }),
    Keys: keyList(view, () => id),
  };
  const outcome = h("div");

  async function forget() {
    const receipt = await forgetPerson(id);
    if (!receipt) return;
    fill(outcome, receipt);
    await Promise.all(Object.values(lists).map((list) => list.refresh()));
  }

  const history = link("every change proposed about them", "review", { person: id, verdict: "any" });
  return [
    pageHeader({
      title: id,
      parent: link("People", "people"),
      lead: ["What is held on this person now. See also ", history, "."],
      actions: [action("Export…", () => exportPerson(id)), action("Forget…", forget, "danger")],
    }),
    outcome,
    Object.entries(lists).map(([title, list]) => section(title, list.element)),
  ];
}
