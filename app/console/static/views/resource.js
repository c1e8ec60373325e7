import { KINDS, fromParameters, readRecord } from "../core/catalog.js";
import { activityLink } from "../ui/activity.js";
import { advanced, pageHeader, parentLink, retitle } from "../ui/parts.js";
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
    const record = await readRecord(resource, request);
    return { record, more: await VIEWS[resource.kind].readMore?.(resource, record, request) };
  }

  function draw(found, reload) {
    const kind = VIEWS[resource.kind];
    retitle(header, kind.title(found));
    return [
      kind.draw({ ...found, view, resource, reload }),
      advanced(found.record, { Id: resource.id }),
    ];
  }

  return [header, whereabouts(resource), loaded(view, { read, draw })];
}
