// Airtime over time, and its totals by topic and source.

import { ask, request } from "./api.js";
import { chart } from "./chart.js";
import { colour, GREY } from "./colours.js";
import { card, element, note, options, swatch } from "./elements.js";
import { changed, filters, go, here } from "./place.js";
import { duration, topicName } from "./wording.js";

const STEPS = ["minute", "hour", "day", "week", "month", "year"];
const MOST_COLOURS = 12; // more cannot be told apart
const MOST_BARS = 2000; // one for each pixel of a wide screen
const SOURCE_COLUMNS = 4;

export async function airtimeCard(overview) {
  const asked = { ...filters(), step: here().step };
  const { rows, step, step_seconds } = await ask("airtime", asked);
  const topics = totals(rows, "topic", (row) => ({ name: topicName(row.topic, row.label), colour: colour(row.topic) }));
  const sources = totals(rows, "source", (row) => ({
    name: row.source || "no source",
    colour: row.source ? colour(overview.sources.indexOf(row.source)) : GREY,
  }));
  const [key, groups, other, others] =
    here().stack === "source" ? ["source", sources, "topic", topics] : ["topic", topics, "source", sources];
  const tools = [
    menu("stack", "Stack by", [["", "by topic"], ["source", "by source"]]),
    menu("step", "Period", [["", asked.step ? "best period" : `per ${step}`], ...STEPS.map((name) => [name, name])]),
    element("button", { onclick: () => download(asked), "aria-label": "Download CSV" }, "CSV"),
  ];
  if (!rows.length) return card("airtime", "Airtime", tools, note("Nothing was on the air within these filters."));
  const bars = stacked(rows, key, groups, step);
  const drawn = bars.length > MOST_BARS ? note("Too many periods to draw; the CSV has them all.") : null;
  return card("airtime", "Airtime", tools, drawn ?? chart(bars, step, step_seconds), table(rows, key, groups, other, others));
}

/** Each value of a field with its seconds, the largest first. */
function totals(rows, key, described) {
  const groups = [...Map.groupBy(rows, (row) => row[key])];
  return groups
    .map(([value, own]) => ({ value, ...described(own[0]), seconds: sum(own) }))
    .sort((one, other) => other.seconds - one.seconds);
}

const sum = (rows = []) => rows.reduce((seconds, row) => seconds + row.seconds, 0);

function stacked(rows, key, groups, step) {
  const shown = groups.slice(0, MOST_COLOURS);
  const values = new Set(shown.map((group) => group.value));
  return [...Map.groupBy(rows, (row) => row.period)].map(([period, own]) => {
    const split = Map.groupBy(own, (row) => (values.has(row[key]) ? row[key] : undefined));
    const parts = [...shown, { name: "others", colour: GREY }].map((group) => ({
      ...group,
      seconds: sum(split.get(group.value)),
    }));
    return { period, parts: parts.filter((part) => part.seconds), link: zoomed(period, step) };
  });
}

/** The link that narrows the filters to a period's days. */
function zoomed(period, step) {
  const last = new Date(period);
  if (step === "week") last.setUTCDate(last.getUTCDate() + 6);
  if (step === "month") last.setUTCMonth(last.getUTCMonth() + 1, 0);
  if (step === "year") last.setUTCMonth(12, 0);
  return changed({ since: period.slice(0, 10), until: last.toISOString().slice(0, 10), step: null });
}

function table(rows, key, groups, other, others) {
  const columns = others.length > 1 ? others.slice(0, SOURCE_COLUMNS) : [];
  const [split, all] = [Map.groupBy(rows, (row) => row[key]), sum(rows)];
  const headings = [key, ...columns.map((column) => column.name), "all", "share"];
  const body = groups.map((group) => {
    const cells = Map.groupBy(split.get(group.value), (row) => row[other]);
    const name = group.value === null ? group.name : element("a", { href: changed({ [key]: group.value }) }, group.name);
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, swatch(group.colour), name),
      columns.map(({ value }) => element("td.faint", {}, cells.has(value) ? duration(sum(cells.get(value))) : "–")),
      element("td", {}, duration(group.seconds)),
      element("td", {}, `${Math.round((100 * group.seconds) / (all || 1))}%`),
    );
  });
  const head = element("tr", {}, headings.map((text) => element("th", { scope: "col", title: text }, text)));
  return element("div.totals", {}, element("table", {}, element("thead", {}, head), element("tbody", {}, body)));
}

function menu(name, label, choices) {
  const onchange = (event) => go(changed({ [name]: event.target.value || null }));
  return element("select", { id: name, "aria-label": label, onchange }, options(choices, here()[name] ?? ""));
}

/** A plain link could not send the token. */
async function download(asked) {
  const href = URL.createObjectURL(await (await request("airtime.csv", asked)).blob());
  element("a", { href, download: "airtime.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
