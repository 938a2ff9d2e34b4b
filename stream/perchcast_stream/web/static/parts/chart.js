// Stacked bars on a time axis. The chart is one tab stop; the arrow keys move along it.

import { element, link, note, own, swatch } from "./elements.js";
import { changed, here } from "../shell/place.js";
import { day, instant } from "../shell/zone.js";
import { counted, duration, number, period, tick } from "./wording.js";

const GRID_LINES = 4;
const TICKS = 8;
const MOST_BARS = 2000; // one for each pixel of a wide screen
const ROUND_SECONDS = [1, 5, 15, 30, 60, 90, 120, 300, 600, 900, 1800];

/** How an amount is written, and the round steps that a grid may take above `least`. */
export const AIRTIME = {
  name: "Airtime",
  written: duration,
  gaps: (least) => [...ROUND_SECONDS, ...rounded(least, 3600)],
};
export const MENTIONS = { name: "Mentions", written: number, gaps: (least) => rounded(least, 1) };

const percent = (share) => `${100 * share}%`;

const total = (bar) => bar.parts.reduce((sum, part) => sum + part.amount, 0);

function rounded(least, unit) {
  const magnitude = unit * 10 ** Math.max(0, Math.floor(Math.log10(least / unit)));
  return [1, 1.5, 2, 3, 5, 10].map((factor) => factor * magnitude).filter((gap) => gap % unit === 0);
}

/**
 * `bars` are in order, each with a `period`, `parts` (name, colour, amount) and perhaps a `link`.
 * Those outside `first` and `last` are outliers: they are named under the chart, and drawn on request.
 */
export function chart(bars, unit, { step, step_seconds, first, last }) {
  const start = (bar) => instant(bar.period);
  const usual = (bar) =>
    start(bar) + 1020 * step_seconds > Date.parse(first) && start(bar) <= Date.parse(last) + 86_400_000;
  const outliers = here().outliers || !bars.some(usual) ? [] : bars.filter((bar) => !usual(bar));
  const shown = outliers.length ? bars.filter(usual) : bars;
  if (shown.length > MOST_BARS) return note("Too many periods to draw; the CSV has them all.");
  const aside =
    outliers.length > 0 &&
    note(
      `Left out of the chart: ${counted(outliers.length, step)} far from the other dates, such as ${period(outliers[0].period, step)}. `,
      link(changed({ outliers: "shown" }), "Show all dates"),
    );
  const colours = new Map(shown.flatMap(({ parts }) => parts.map(({ name, colour }) => [name, colour])));
  const legend = [...colours].map(([name, colour]) => element("span", {}, swatch(colour), own(name)));
  return [
    drawn(withEnds(shown, step, step_seconds, first, last), unit, step, step_seconds),
    colours.size > 1 && element("p.facts.legend", {}, legend),
    aside,
  ];
}

/** With an empty bar at each end of the period that has none, so that silence shows. */
function withEnds(bars, step, stepSeconds, first, last) {
  if (["month", "year"].includes(step)) return bars;
  const [byDay, length] = [stepSeconds >= 86_400, 1000 * stepSeconds];
  const end = ({ period }, time) => {
    const steps = Math.floor((Date.parse(byDay ? day(Date.parse(time)) : time) - Date.parse(period)) / length);
    const start = new Date(Date.parse(period) + steps * length).toISOString();
    return [steps, { period: byDay ? start.slice(0, 10) : start, parts: [] }];
  };
  const [[before, opening], [after, closing]] = [end(bars[0], first), end(bars.at(-1), last)];
  return after - before > MOST_BARS ? bars : [...(before < 0 ? [opening] : []), ...bars, ...(after > 0 ? [closing] : [])];
}

function drawn(bars, unit, step, stepSeconds) {
  const slot = (bar) => Math.round((new Date(bar.period) - new Date(bars[0].period)) / 1000 / stepSeconds);
  const slots = slot(bars.at(-1)) + 1;
  const place = (bar) => ({ left: percent(slot(bar) / slots), width: percent(1 / slots) });
  const least = bars.reduce((most, bar) => Math.max(most, total(bar)), 1) / GRID_LINES;
  const gap = unit.gaps(least).find((each) => each >= least);

  const grid = Array.from({ length: GRID_LINES + 1 }, (_, line) =>
    element(
      "div.grid",
      { style: { bottom: percent(line / GRID_LINES) } },
      element("span", {}, unit.written(line * gap)),
    ),
  );
  const columns = bars.map((bar, index) => {
    const show = (event) => describe(readoutOf(event), bar, unit, step, slot(bar) < slots / 2);
    const hide = (event) => (readoutOf(event).hidden = true);
    const parts = bar.parts.map((part) =>
      element("span", { style: { height: percent(part.amount / gap / GRID_LINES), background: part.colour } }),
    );
    const spoken = bar.parts.map((part) => `${part.name}: ${unit.written(part.amount)}`).join("; ");
    const attributes = {
      href: bar.link,
      role: bar.link ? null : "img",
      tabindex: index ? -1 : 0,
      "aria-label": `${period(bar.period, step)}. ${spoken}`,
      "data-key": bar.period,
      style: place(bar),
      onmouseenter: show,
      onfocus: show,
      onmouseleave: hide,
      onblur: hide,
    };
    return element("a.bar", attributes, parts);
  });
  let free = 0;
  const ticks = bars.map((bar) => {
    if (slot(bar) < free) return null;
    free = slot(bar) + slots / TICKS;
    return element("span.tick", { style: place(bar) }, tick(bar.period, step));
  });
  return element(
    "div.chart",
    { role: "group", "aria-label": `${unit.name} by ${step}`, onkeydown: moveAlong },
    element("div", { "aria-hidden": "true" }, grid, ticks),
    columns,
    element("div.readout", { hidden: true, "aria-hidden": "true" }),
  );
}

function moveAlong(event) {
  const columns = [...event.currentTarget.querySelectorAll(".bar")];
  const at = columns.indexOf(event.target);
  const next = columns[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: columns.length - 1 }[event.key]];
  if (!next || event.altKey) return;
  event.preventDefault();
  for (const column of columns) column.tabIndex = column === next ? 0 : -1;
  next.focus();
}

const readoutOf = (event) => event.target.closest(".chart").querySelector(".readout");

function describe(readout, bar, unit, step, onLeft) {
  const row = (name, amount) => element("div", {}, name, element("span.amount", {}, unit.written(amount)));
  readout.replaceChildren(
    row(element("b", {}, period(bar.period, step)), total(bar)),
    ...bar.parts.toReversed().map((part) => row([swatch(part.colour), own(part.name)], part.amount)),
  );
  Object.assign(readout.style, { left: onLeft ? "" : "0", right: onLeft ? "0" : "" });
  readout.hidden = false;
}

/** A small picture of a series, scaled to its own peak. */
export function curve(points, label) {
  const peak = Math.max(...points, 1);
  const bars = points.map((point) =>
    element("span", { style: { height: point ? percent(Math.max(0.08, point / peak)) : "1px" } }),
  );
  return element("div.curve", { role: "img", "aria-label": label, title: label }, bars);
}
