// Stacked bars on a time axis. The chart is one tab stop; the arrow keys move along it.

import { element, swatch } from "./elements.js";
import { duration, period, tick } from "./wording.js";

const GRID_LINES = 4;
const TICKS = 8;
const ROUND_SECONDS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800];

const percent = (share) => `${100 * share}%`;

/** `bars` are in order, each with a `period`, `parts` (name, colour, seconds) and a `link`. */
export function chart(bars, step, stepSeconds) {
  const slot = (bar) => Math.round((new Date(bar.period) - new Date(bars[0].period)) / 1000 / stepSeconds);
  const slots = slot(bars.at(-1)) + 1;
  const place = (bar) => ({ left: percent(slot(bar) / slots), width: percent(1 / slots) });
  const gap = gridGap(bars.reduce((most, bar) => Math.max(most, total(bar)), 1));
  const readout = element("div.readout", { hidden: true, "aria-hidden": "true" });

  const grid = Array.from({ length: GRID_LINES + 1 }, (_, line) =>
    element("div.grid", { style: { bottom: percent(line / GRID_LINES) } }, element("span", {}, duration(line * gap))),
  );
  const columns = bars.map((bar, index) => {
    const show = () => describe(readout, bar, step, slot(bar) < slots / 2);
    const hide = () => (readout.hidden = true);
    const parts = bar.parts.map((part) =>
      element("span", { style: { height: percent(part.seconds / gap / GRID_LINES), background: part.colour } }),
    );
    const spoken = bar.parts.map((part) => `${part.name}: ${duration(part.seconds)}`).join("; ");
    const attributes = {
      href: bar.link,
      tabindex: index ? -1 : 0,
      "aria-label": `${period(bar.period, step)}. ${spoken}`,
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
  const onkeydown = (event) => {
    const at = columns.indexOf(event.target);
    const next = columns[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: columns.length - 1 }[event.key]];
    if (!next || event.altKey) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
  const axes = element("div", { "aria-hidden": "true" }, grid, ticks);
  return element("div.chart", { role: "group", "aria-label": `Airtime by ${step}`, onkeydown }, axes, columns, readout);
}

const total = (bar) => bar.parts.reduce((sum, part) => sum + part.seconds, 0);

function gridGap(highest) {
  const least = highest / GRID_LINES;
  const magnitude = 3600 * 10 ** Math.max(0, Math.floor(Math.log10(least / 3600)));
  return [...ROUND_SECONDS, ...[1, 2, 3, 5, 10].map((factor) => factor * magnitude)].find((gap) => gap >= least);
}

function describe(readout, bar, step, onLeft) {
  const row = (name, seconds) => element("div", {}, name, element("span.amount", {}, duration(seconds)));
  readout.replaceChildren(
    row(element("b", {}, period(bar.period, step)), total(bar)),
    ...bar.parts.toReversed().map((part) => row([swatch(part.colour), part.name], part.seconds)),
  );
  Object.assign(readout.style, { left: onLeft ? "" : "0", right: onLeft ? "0" : "" });
  readout.hidden = false;
}
