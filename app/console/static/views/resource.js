import { may } from "../core/access.js";
import { KINDS, fromParameters, readResource } from "../core/catalog.js";
import { h } from "../core/dom.js";
import { activityLink } from "../ui/activity.js";
import { action } from "../ui/dialog.js";
import { redact } from "../ui/erasure.js";
import { advanced, callout, pageHeader, parentLink, retitle } from "../ui/parts.js";
import { whereabouts } from "../ui/resources.js";
import { loaded } from "../ui/states.js";
import { resourceFilters } from "./activity.js";
import { experience } from "./kinds/experience.js";
import { procedure, strategy } from "./kinds/procedure.js";
import { context, executor, policy } from "./kinds/registry.js";
import { artifact, development } from "./kinds/tools.js";

/**
 * @typedef {object} KindView
 * @property {(resource: object, record: object, request: object) => Promise<any>} [readMore]
 *   What the page needs beside the record. It is passed on as `more`.
 * @property {(found: {record: object, more: any}) => string} title
 * @property {(found: {view, resource, record, more, reload}) => any} draw
 */

/** @type {Record<string, KindView>} */
const VIEWS = {
  experience,
  procedure,
  strategy,
  tool_artifact: artifact,
  tool_development: development,
  policy,
  context,
  executor,
};

export function resourceView(view) {
  const resource = fromParameters(view.parameters);
  const header = pageHeader({
    title: KINDS.get(resource.kind)?.singular ?? "Resource",
    parent: parentLink("Resources", "resources"),
    actions: activityLink(resourceFilters(view.parameters)),
  });

  async function read(request) {
    const found = await readResource(resource, request);
    if (found.redacted) return found;
    return { ...found, more: await VIEWS[resource.kind].readMore?.(resource, found.record, request) };
  }

  async function erase(reload) {
    const effect = "Its content and that of its evidence go. It stays listed, and no agent is given it again.";
    if (await redact({ resource }, `Redact “${resource.id}”?`, effect)) await reload();
  }

  function draw(found, reload) {
    const kind = VIEWS[resource.kind];
    const raw = advanced(found.record, { Id: resource.id });
    if (found.redacted) {
      retitle(header, resource.id);
      return [callout("neutral", "Its content was redacted, and no agent is given it."), raw];
    }
    retitle(header, kind.title(found));
    return [
      kind.draw({ ...found, view, resource, reload }),
      may("company_erase") && h("div.actions", action("Redact…", () => erase(reload), "quiet")),
      raw,
    ];
  }

  return [header, whereabouts(resource), loaded(view, { read, draw })];
}
