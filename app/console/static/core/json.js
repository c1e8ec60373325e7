// JSON that keeps every digit.

export const keepsDigits = "rawJSON" in JSON;

/** A number that a double would write differently, such as 2^64 - 1 or `2.0`. */
class ExactNumber {
  #source;

  constructor(source) {
    this.#source = source;
  }

  valueOf() {
    return Number(this.#source);
  }

  toString() {
    return this.#source;
  }

  toJSON() {
    return JSON.rawJSON(this.#source);
  }
}

export function parse(text) {
  return JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && String(value) !== source ? new ExactNumber(source) : value,
  );
}

export function pretty(value) {
  return JSON.stringify(value, null, 2);
}

/** Whether this is a JSON object or array. */
export function isContainer(value) {
  return typeof value === "object" && value !== null && !(value instanceof ExactNumber);
}
