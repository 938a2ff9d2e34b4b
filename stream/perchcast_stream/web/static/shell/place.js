// Everything that the page shows follows from the URL's fragment, so links and the Back button work.

import { day, fromLocal, instant, isMidnight, local } from "./zone.js";

const FILTERS = ["period", "since", "until", "source", "group", "topic", "category", "language", "query"];
const CHART_CHOICES = ["stack", "step"];

const DAY_MS = 86_400_000;

/** Periods that end with the latest broadcast, and so move on with the stream. The longer ones are whole days. */
const PERIOD_DAYS = { day: 1, week: 7, month: 30 };

export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

const picked = (names) =>
  Object.fromEntries(Object.entries(here()).filter(([name, value]) => names.includes(name) && value));

export const isFiltered = () => Object.keys(picked(FILTERS)).length > 0;

/** The filters as the API takes them. */
export function filters({ latest, topics }) {
  const { period, group, ...others } = picked(FILTERS);
  if (group && !others.topic) {
    others.topic = topics.filter(({ parent }) => parent === group).map(({ topic }) => topic);
    if (!others.topic.length) throw new Error("No group of topics has that name any more. Choose another.");
  }
  if (!PERIOD_DAYS[period] || !latest) return others;
  const start = Date.parse(latest) - PERIOD_DAYS[period] * DAY_MS;
  return { since: period === "day" ? minute(start) : day(start + DAY_MS), ...others };
}

/** A list gives its name once for each of its values. */
export function encoded(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return new URLSearchParams(pairs.filter(([, value]) => value !== null && value !== undefined));
}

/** A link to another view. It keeps the filters and the chart's choices. */
export const to = (view) => `#${encoded({ ...picked([...FILTERS, ...CHART_CHOICES]), ...view })}`;

/** A link to this view, from its first page, with some values changed; null removes one. */
export const changed = (values) => `#${encoded({ ...here(), offset: null, ...values })}`;

export const unfiltered = () => changed(Object.fromEntries(FILTERS.map((name) => [name, null])));

/** With `replace`, the link takes the place of the current entry in the history. */
export function go(link, { replace = false } = {}) {
  if (link === (location.hash || "#")) dispatchEvent(new HashChangeEvent("hashchange"));
  else if (replace) location.replace(link);
  else location.hash = link;
}

/** The start and the end of the filters' range, in milliseconds. A bare date counts to its end. */
export function range({ since, until }) {
  const start = instant(since ?? "");
  const end = until?.length <= 10 ? fromLocal(Date.parse(until) + DAY_MS) : instant(until ?? "");
  return [Number.isNaN(start) ? -Infinity : start, Number.isNaN(end) ? Infinity : end];
}

/** The values that narrow the filters to one bar of a chart, and never widen them. */
export function narrowed(asked, period, step) {
  const next = new Date(local(instant(period)));
  if (step === "year") next.setUTCFullYear(next.getUTCFullYear() + 1);
  else if (step === "month") next.setUTCMonth(next.getUTCMonth() + 1);
  else next.setUTCMinutes(next.getUTCMinutes() + { minute: 1, hour: 60, day: 1440, week: 10_080 }[step]);
  const [since, until] = range(asked);
  const [start, end] = [Math.max(since, instant(period)), Math.min(until, fromLocal(Number(next)))];
  return {
    since: isMidnight(start) ? day(start) : minute(start),
    until: isMidnight(end) ? day(end - 1) : minute(end),
    period: null,
    step: null,
  };
}

const minute = (time) => `${new Date(time).toISOString().slice(0, 16)}Z`;
