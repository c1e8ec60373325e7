// Numbers, times and names in words.

const WHOLE = new Intl.NumberFormat("en");
const DECIMAL = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const SIGNED = new Intl.NumberFormat("en", {
  minimumFractionDigits: 2,
  maximumFractionDigits: 3,
  signDisplay: "exceptZero",
});
const RELATIVE = new Intl.RelativeTimeFormat("en");
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

const MINUTE_MILLIS = 60_000;
const HOUR_MILLIS = 60 * MINUTE_MILLIS;
export const DAY_MILLIS = 24 * HOUR_MILLIS;

/** Formatted from its text, so that no digit passes through a double. */
export function integer(value) {
  return value == null ? null : WHOLE.format(String(value));
}

export function decimal(value) {
  return value == null ? null : DECIMAL.format(Number(value));
}

export function signed(value) {
  return SIGNED.format(Number(value));
}

export function milliseconds(value) {
  return value == null ? null : `${integer(value)} ms`;
}

/** In the largest unit that gives it exactly. */
export function duration(millis) {
  const units = { day: DAY_MILLIS, hour: HOUR_MILLIS, minute: MINUTE_MILLIS, second: 1000 };
  const [unit, size] = Object.entries(units).find(([, size]) => millis % size === 0) ?? [];
  return unit ? counted(millis / size, unit) : milliseconds(millis);
}

export function byteSize(bytes) {
  if (bytes < 1000) return counted(bytes, "byte");
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** In the units in which quotas are set. */
export function binarySize(bytes) {
  const units = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = units.findLastIndex((_, index) => Number(bytes) >= 1024 ** (index + 1));
  if (power < 0) return counted(Number(bytes), "byte");
  return `${Number((Number(bytes) / 1024 ** (power + 1)).toFixed(1))} ${units[power]}`;
}

export function counted(count, singular, plural = `${singular}s`) {
  return `${integer(count)} ${count === 1 ? singular : plural}`;
}

/** `pending_or_unknown` reads "Pending or unknown". */
export function words(name) {
  const spaced = name.replaceAll("_", " ");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export function readableTime(millis) {
  const distance = millis - Date.now();
  const within = (limit) => Math.abs(distance) < limit;
  const relative = (size, unit) => RELATIVE.format(Math.round(distance / size), unit);
  if (within(MINUTE_MILLIS)) return distance > 5000 ? "in under a minute" : "just now";
  if (within(HOUR_MILLIS)) return relative(MINUTE_MILLIS, "minute");
  if (within(DAY_MILLIS)) return relative(HOUR_MILLIS, "hour");
  if (within(7 * DAY_MILLIS)) return relative(DAY_MILLIS, "day");
  return exactTime(millis) ? DAY.format(Number(millis)) : `${milliseconds(millis)} after 1970`;
}

/** In UTC; null past the year 275760, where dates end and an expiry need not. */
export function exactTime(millis) {
  return new Date(Number(millis)).toJSON();
}

export function dateAndTime(millis) {
  return `${DAY.format(millis)}, ${CLOCK.format(millis)}`;
}

export function clockTime(millis) {
  return CLOCK.format(millis);
}
