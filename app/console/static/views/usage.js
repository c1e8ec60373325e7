import { get } from "../core/api.js";
import { h, svg } from "../core/dom.js";
import { binarySize } from "../core/format.js";
import { callout, card, facts, pageHeader, section } from "../ui/parts.js";
import { loaded } from "../ui/states.js";

const NEARLY_FULL = 0.9;
const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1, roundingMode: "floor" });

export function usageView(view) {
  return [
    pageHeader({ title: "Usage", lead: "What the company stores, against the quota that the operator of this service sets." }),
    loaded(view, { read: (request) => get("/company/usage", {}, request), draw }),
  ];
}

function draw({ stored_bytes, max_stored_bytes, breakdown, other_bytes }) {
  const [stored, quota] = [Number(stored_bytes), Number(max_stored_bytes)];
  const used = stored >= quota ? 1 : stored / quota;
  const remedy = "Forgetting, redacting and retention free space, and the operator can raise the quota.";
  return [
    used === 1 && callout("bad", `The quota is reached, so agents' writes are refused. ${remedy}`),
    used >= NEARLY_FULL && used < 1 && callout("caution", `The quota is nearly reached. ${remedy}`),
    card(
      h("div.figures", facts({ Stored: binarySize(stored), Quota: binarySize(quota), Used: PERCENT.format(used) })),
      bar(used, "whole"),
    ),
    section("By project and agent", card(stored ? chart(breakdown, other_bytes) : h("p", "No agent has stored anything yet."))),
  ];
}

/** All bars share one scale, and each project's lie together, the largest project first. */
function chart(breakdown, otherBytes) {
  const longest = Math.max(otherBytes, breakdown[0]?.stored_bytes ?? 0);
  const line = (name, bytes) =>
    h("li", { "data-row": true }, h("bdi", name), bar(bytes / longest), h("span", binarySize(bytes)));
  const group = (title, bytes, lines) =>
    h("div", h("h3.line", h("bdi", title), h("span", binarySize(bytes))), h("ul", lines));
  const projects = [...Map.groupBy(breakdown, (share) => share.project_id)]
    .map(([name, shares]) => ({ name, shares, bytes: shares.reduce((sum, share) => sum + share.stored_bytes, 0) }))
    .sort((a, b) => b.bytes - a.bytes);
  const agentLine = (share) => line(share.agent_id ?? h("em", "The project's notes"), share.stored_bytes);
  return h(
    "figure.shares",
    projects.map(({ name, bytes, shares }) => group(name, bytes, shares.map(agentLine))),
    otherBytes > 0 && group("Everything else", otherBytes, line(h("em", "Not listed above"), otherBytes)),
    h("figcaption.hint", "Everything else is people's own notes, policies and contexts, and any agents past the largest hundred."),
  );
}

function bar(part, style = null) {
  const filled = part > 0 && svg("rect", { width: `${Math.max(100 * part, 0.5)}%`, height: "100%", rx: 3 });
  return svg(style ? `svg.bar.${style}` : "svg.bar", { "aria-hidden": "true" }, filled);
}
