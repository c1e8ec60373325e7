// A trace as a tree, from the origin on the left to what followed from it.

import { h, svg } from "../core/dom.js";
import { counted, words } from "../core/format.js";
import { badge } from "./badge.js";
import { link } from "./parts.js";

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [216, 72, 36, 12];
const MOST_DRAWN = 40;

export function spreadPicture(trace) {
  const nodes = placed(tree(trace));
  const width = Math.max(...nodes.map(({ x }) => x)) + WIDTH;
  const height = Math.max(...nodes.map(({ y }) => y)) + HEIGHT;
  const edges = nodes.flatMap((node) => node.children.map((child) => edge(node, child))).reverse();
  const box = ({ x, y, content }) => svg("foreignObject", { x, y, width: WIDTH, height: HEIGHT }, content);
  const rest = trace.change_count > MOST_DRAWN && ` The nearest ${MOST_DRAWN} changes are drawn.`;
  return h(
    "figure.spread",
    h("div", { tabindex: 0, role: "group", "aria-label": "How it spread" }, svg("svg", { width, height }, edges, nodes.map(box))),
    h("figcaption.hint", "An arrow stands for a session that was shown one change, and later proposed the next.", rest),
  );
}

/** The changes come by depth, so each one's cause is there before it. */
function tree({ origin, changes, sessions }) {
  const root = { children: [], content: changeBox(origin, origin.status, null) };
  const byId = new Map([[origin.change_id, root]]);
  for (const change of changes.slice(0, MOST_DRAWN)) {
    const node = { children: [], content: changeBox(change, change.verdict, change.id) };
    byId.get(change.followed_from).children.push(node);
    byId.set(change.id, node);
  }
  const writers = new Set(changes.map(sessionKey));
  const onlyRead = sessions.filter((session) => !writers.has(sessionKey(session)));
  for (const [shown, readers] of Map.groupBy(onlyRead, (session) => session.shown)) {
    const content = h("div.node.readers", `Only read by ${counted(new Set(readers.map(sessionKey)).size, "session")}`);
    byId.get(shown)?.children.push({ children: [], content, isFaint: true });
  }
  return root;
}

function sessionKey({ project_id, agent_id, session_id }) {
  return JSON.stringify([project_id, agent_id, session_id]);
}

/** Each leaf gets a row, and a parent lies beside its first child. */
function placed(root) {
  const nodes = [];
  let row = 0;
  (function place(node, column) {
    nodes.push(Object.assign(node, { x: column * (WIDTH + GAP_X), y: row * (HEIGHT + GAP_Y) }));
    for (const child of node.children) place(child, column + 1);
    if (!node.children.length) row += 1;
  })(root, 0);
  return nodes;
}

function edge(from, to) {
  const [x, middle, end] = [from.x + WIDTH, from.x + WIDTH + GAP_X / 2, to.x];
  const [start, y] = [from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  const d = `M${x} ${start}H${middle}V${y}H${end}m-6 -4l6 4l-6 4`;
  return svg("path", { d, class: to.isFaint ? "faint" : null });
}

function changeBox({ kind, name, project_id, agent_id }, status, id) {
  return h(
    id ? "div.node" : "div.node.origin",
    h("strong", { title: name }, id ? link(name, "change", { id }) : name),
    h("span.hint", h("bdi", project_id), " / ", h("bdi", agent_id)),
    h("div.line", h("span.hint", id ? words(kind) : `Origin: ${kind}`), badge(status)),
  );
}
