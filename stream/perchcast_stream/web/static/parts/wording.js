// Numbers, times and names in words. Times are in the state's zone.

import { own } from "./elements.js";
import { instant, isMidnight, local } from "../shell/zone.js";

const dates = (parts) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...parts });
const DAY = { day: "numeric", month: "short" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const MOMENT = dates({ ...DAY, year: "numeric", ...CLOCK });
const DATE = dates({ ...DAY, year: "numeric" });
const MONTH = dates({ month: "short", year: "numeric" });
const YEAR = dates({ year: "numeric" });
const PERIODS = { minute: MOMENT, hour: MOMENT, day: DATE, week: DATE, month: MONTH, year: YEAR };
const TICKS = { ...PERIODS, minute: dates(CLOCK), hour: dates({ ...DAY, ...CLOCK }), day: dates(DAY) };
const SOURCES_NAMED = 4;
const QUOTED_CHARACTERS = 80;

/** A time, a text or a number, as the date whose reading in UTC is the zone's. */
const reading = (time) => new Date(local(typeof time === "string" ? instant(time) : time));

export const moment = (time) => MOMENT.format(reading(time));

export const period = (time, step) => (step === "week" ? "Week of " : "") + PERIODS[step].format(reading(time));

export const tick = (time, step) => TICKS[step].format(reading(time));

export const clock = (time) => TICKS.minute.format(reading(time));

export const dateSpan = (first, last) => DATE.formatRange(reading(first), reading(last));

/** From one time up to another. Whole days are given as dates, with the last day included. */
export function span(since, until) {
  const [start, end] = [since, until].map((time) => (typeof time === "string" ? instant(time) : time));
  if (!Number.isFinite(start)) return `before ${moment(end)}`;
  if (!Number.isFinite(end)) return `from ${moment(start)}`;
  if (start >= end) return moment(start);
  return isMidnight(start) && isMidnight(end) ? dateSpan(start, end - 1) : MOMENT.formatRange(reading(start), reading(end));
}

export const percent = (share) => `${share > 0 && share < 0.1 ? (100 * share).toFixed(1) : Math.round(100 * share)}%`;

export const number = (count) => count.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export function quoted(text) {
  const characters = [...text];
  return ["“", own(characters.slice(0, QUOTED_CHARACTERS).join("")), characters.length > QUOTED_CHARACTERS && "…", "”"];
}

export const sourceName = (source) => source || "no source";

export function sourceNames(sources) {
  const named = sources.slice(0, SOURCES_NAMED).map((source, index) => [index > 0 && ", ", own(source)]);
  return [named, sources.length > SOURCES_NAMED && ` and ${sources.length - SOURCES_NAMED} more`];
}

export function languageName(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code; // a fragment may hold anything
  }
}

export const topicName = (topic, label) => (topic === null ? "not yet clustered" : (label ?? `topic ${topic}`));

/** A place in a recording, such as 4:07 or 1:02:30. */
export function position(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

/** A length of time in its two largest units, such as "2 h 5 min". */
export function duration(seconds) {
  const inHours = Math.round(seconds) >= 3600;
  const total = Math.round(inHours ? seconds / 60 : seconds);
  const [large, small] = inHours ? ["h", "min"] : ["min", "s"];
  const whole = Math.floor(total / 60);
  const parts = [whole && `${number(whole)} ${large}`, total % 60 && `${total % 60} ${small}`];
  return parts.filter(Boolean).join(" ") || "0";
}

/** As `duration`, but in days from two days on. */
export const delay = (seconds) =>
  seconds < 2 * 86_400 ? duration(seconds) : counted(Math.round(seconds / 86_400), "day");
