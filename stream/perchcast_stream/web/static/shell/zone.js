// The state's time zone, which decides where a day begins. Times are milliseconds since 1970.

const DAY_MS = 86_400_000;
let offsets = null;

export let zone = null;

export function setZone(name) {
  if (name === zone) return;
  zone = name;
  offsets = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
}

/** The time whose reading in UTC is this one's reading on the zone's clocks. */
export function local(time) {
  if (!Number.isFinite(time)) return time;
  const [, sign, hours, minutes] = offsets.format(time).match(/GMT(?:([+-])(\d+):(\d+))?/);
  return sign ? time + Number(`${sign}60000`) * (60 * hours + Number(minutes)) : time;
}

/** The reverse of `local`. */
export function fromLocal(reading) {
  if (!Number.isFinite(reading)) return reading;
  const guess = 2 * reading - local(reading);
  return reading - (local(guess) - guess);
}

export const isMidnight = (time) => local(time) % DAY_MS === 0;

export const day = (time) => new Date(local(time)).toISOString().slice(0, 10);

/** An ISO 8601 date or time. One that names no zone is local. */
export function instant(text) {
  if (/T.*(Z|[+-]\d\d:?\d\d)$/.test(text)) return Date.parse(text);
  return fromLocal(Date.parse(text.includes("T") ? `${text}Z` : text));
}

setZone("UTC");
