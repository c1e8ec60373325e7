// The client of the public API. Paths are under /api/v1.

import { parse } from "./json.js";
import { endSession, session } from "./session.js";

/** @typedef {{signal?: AbortSignal, token?: string | null}} Options */

const BASE = new URL("api/v1", location.href).href;

export class ApiError extends Error {
  constructor({ code, message, near_matches = [] }, response = null) {
    super(message);
    this.code = code;
    this.nearMatches = near_matches;
    this.status = response?.status;
    this.requestId = response?.headers.get("X-Request-Id");
  }
}

let writes = 0;

/** Grows with each write from this page, after which what was read earlier may be out of date. */
export function writeCount() {
  return writes;
}

/** @param {Options} options */
export async function get(path, parameters = {}, options = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  const query = given.length ? `?${new URLSearchParams(given)}` : "";
  return bodyOf(await send(path + query, null, options));
}

/** A POST that changes nothing. @param {Options} options */
export async function read(path, members = {}, options = {}) {
  return bodyOf(await send(path, members, options));
}

/** @param {Options} options */
export async function write(path, members = {}, options = {}) {
  try {
    return await read(path, members, options);
  } finally {
    writes += 1;
  }
}

/** Each line of a JSON Lines answer, as text and parsed. @param {Options} options */
export async function* lines(path, members, options = {}) {
  const response = await send(path, members, options);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { done, value: chunk } = await reader.read().catch(unreachable);
    if (done) return;
    const whole = (rest + chunk).split("\n");
    rest = whole.pop();
    for (const text of whole) {
      const value = parse(text);
      if (value.error) throw new ApiError(value.error, response);
      yield { text, value };
    }
  }
}

export function cutShort(what) {
  return new ApiError({ code: "unreachable", message: `${what} was cut short.` });
}

async function send(path, members, { signal, token = session()?.token }) {
  const response = await fetch(BASE + path, {
    method: members ? "POST" : "GET",
    headers: {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(members && { "Content-Type": "application/json" }),
    },
    body: members && JSON.stringify({ contract_version: 1, ...members }),
    signal,
  }).catch(unreachable);
  if (response.ok) return response;

  const { error = foreignAnswer(response) } = await bodyOf(response);
  // A late refusal of an earlier token says nothing about the present one.
  if (response.status === 401 && token && token === session()?.token) endSession({ expired: true });
  throw new ApiError(error, response);
}

async function bodyOf(response) {
  const text = await response.text().catch(unreachable);
  try {
    return parse(text) ?? {};
  } catch {
    throw new ApiError(foreignAnswer(response));
  }
}

function foreignAnswer({ status }) {
  const message = `Something other than the service answered, with HTTP status ${status}.`;
  return { code: "unreachable", message };
}

/** @returns {never} */
function unreachable(failure) {
  if (failure.name === "AbortError") throw failure;
  throw new ApiError({ code: "unreachable", message: "The service could not be reached." });
}
