// Airtime over time, and its totals, by topic, category, story, source or language.

import { ask, download } from "../shell/api.js";
import { AIRTIME, chart } from "../parts/chart.js";
import { colour, GREY, PALE, sourceColour } from "../parts/colours.js";
import { menu } from "../parts/controls.js";
import { categoriesButton } from "../parts/edits.js";
import { button, card, column, element, link, note, own, swatch, table } from "../parts/elements.js";
import { changed, here, narrowed, to } from "../shell/place.js";
import { duration, languageName, sourceName, topicName } from "../parts/wording.js";

const STEPS = ["minute", "hour", "day", "week", "month", "year"];
const GROUPINGS = ["group", "topic", "category", "storyline", "story", "source", "language"];
const MOST_COLOURS = 12; // more cannot be told apart
const MOST_STORIES = 30;
const MOST_COLUMNS = 4;
const UNGROUPED = { topic: topicName(null), group: topicName(null), category: "no category", language: "unknown" };

/** Every row has its source, and every topic its group, so those need no grouping of their own. */
function question(asked, usual = "topic") {
  const stack = GROUPINGS.includes(here().stack) ? here().stack : usual;
  return [stack, { ...asked, step: here().step, by: ["source", "group"].includes(stack) ? "topic" : stack }];
}

export function askAirtime(asked) {
  const [stack, wanted] = question(asked);
  const [top, sources] = [stack.startsWith("story") ? MOST_STORIES : null, stack === "source" ? null : MOST_COLUMNS];
  return ask("airtime", { ...wanted, top, sources });
}

export function airtimeCard({ overview, asked, editing }, answer) {
  const parents = new Map(overview.topics.filter(({ parent }) => parent).map(({ topic, parent }) => [topic, parent]));
  const usual = parents.size && !asked.topic ? "group" : "topic";
  const [[stack, wanted], { rows, step }] = [question(asked, usual), answer];
  for (const row of stack === "group" ? rows : []) row.group = parents.get(row.topic) ?? null;
  const tools = [
    menu(
      "stack",
      "Stack by",
      GROUPINGS.filter((name) => name !== "group" || parents.size).map((name) => [
        name === usual && here().stack !== name ? "" : name,
        `by ${name === "group" ? "topic group" : name}`,
      ]),
    ),
    menu("step", "One bar for each", [
      ["", wanted.step ? "best period" : `per ${step}`],
      ...STEPS.map((name) => [name, name]),
    ]),
    editing && stack === "category" && categoriesButton(overview),
    button("CSV", () => download("airtime.csv", wanted), { "aria-label": "Download CSV" }),
  ];
  if (!rows.length) return card("airtime", "Airtime", tools, note("Nothing was on the air within these filters."));
  const groups = grouped(rows, stack, overview);
  const zoom = (period) => {
    const times = narrowed(asked, period, step);
    return step === "minute" ? to({ ...times, view: "broadcasts" }) : changed(times);
  };
  const across = grouped(rows, stack === "source" ? "topic" : "source", overview);
  const isRest = ({ value }) => Boolean(answer.other_sources) && value === answer.other_sources;
  across.sort((one, other) => isRest(one) - isRest(other));
  return card(
    "airtime",
    "Airtime",
    tools,
    stack === "category" &&
      !overview.categories.length &&
      note("There are no categories yet. Give a list with --categories, or edit it here with the edit token."),
    chart(stacked(groups, zoom), AIRTIME, answer),
    totals(stack, groups, across),
  );
}

const sum = (rows) => rows.reduce((seconds, row) => seconds + row.seconds, 0);

/** Each group with its rows, the largest first. What belongs to no group, such as routine airtime, comes last. */
export function grouped(rows, by, overview) {
  const keyOf = (row) => {
    if (by === "source" || by === "language") return JSON.stringify(row[by]);
    return row.routine ? "routine" : JSON.stringify(row[by] ?? [row.label]);
  };
  const groups = [...Map.groupBy(rows, keyOf)]
    .map(([key, own]) => ({ key, value: key === "routine" ? null : own[0][by], rows: own, seconds: sum(own) }))
    .sort((one, other) => (one.value === null) - (other.value === null) || other.seconds - one.seconds);
  return groups.map((group, rank) => ({ ...group, ...described(group, rank, by, overview) }));
}

function described({ key, value, rows: [{ label }] }, rank, by, overview) {
  if (key === "routine")
    return { name: `routine: adverts, greetings${by.startsWith("story") ? ", weather" : ""}`, colour: PALE };
  if (by === "source")
    return {
      name: sourceName(value),
      colour: sourceColour(value, overview),
      href: value && changed({ source: value }),
    };
  if (value === null) return { name: label ?? UNGROUPED[by], colour: GREY };
  if (by.startsWith("story"))
    return { name: label, colour: rank < MOST_COLOURS ? colour(rank) : GREY, href: to({ [by]: value }) };
  const href = changed({ [by]: value });
  if (by === "topic") return { name: topicName(value, label), colour: colour(value), href };
  if (by === "group") return { name: value, colour: colour(rank), href: changed({ group: value, stack: null }) };
  const listed = by === "language" ? overview.languages : overview.categories.map(({ name }) => name);
  const place = listed.includes(value) ? listed.indexOf(value) : listed.length + rank;
  return { name: by === "language" ? languageName(value) : value, colour: colour(place), href };
}

/** One bar for each period. `linkTo` gives a period's link. */
export function stacked(groups, linkTo) {
  const routine = groups.filter(({ key }) => key === "routine");
  const ranked = groups.filter(({ key }) => key !== "routine");
  const others = { name: "others", colour: GREY, rows: ranked.slice(MOST_COLOURS).flatMap(({ rows }) => rows) };
  const bars = new Map();
  for (const { name, colour, rows } of [...ranked.slice(0, MOST_COLOURS), others, ...routine]) {
    for (const [period, own] of Map.groupBy(rows, (row) => row.period)) {
      if (!bars.has(period)) bars.set(period, { period, parts: [], link: linkTo(period) });
      bars.get(period).parts.push({ name, colour, amount: sum(own) });
    }
  }
  return [...bars.values()].sort((one, other) => (one.period < other.period ? -1 : 1));
}

/** The last column takes all that have none of their own, so that each row adds up. */
function totals(stack, groups, across) {
  const rest = across.length > MOST_COLUMNS ? across.slice(MOST_COLUMNS - 1) : [];
  const lumped = rest.length ? [{ name: `${rest.length} others`, rows: rest.flatMap(({ rows }) => rows) }] : [];
  const columns = across.length > 1 ? [...across.slice(0, across.length - rest.length), ...lumped] : [];
  const members = columns.map(({ rows }) => new Set(rows));
  const everything = groups.flatMap(({ rows }) => rows);
  const all = sum(everything);
  const line = (key, name, rows) =>
    element(
      "tr",
      { "data-key": key },
      name,
      members
        .map((member) => sum(rows.filter((row) => member.has(row))))
        .map((part) => element("td.split", {}, part ? duration(part) : "–")),
      element("td", {}, duration(sum(rows))),
      element("td", {}, `${Math.round((100 * sum(rows)) / (all || 1))}%`),
    );
  const body = groups.map(({ key, name, colour, href, rows }) =>
    line(
      key,
      element("th", { scope: "row", title: name }, swatch(colour), href ? link(href, own(name)) : own(name)),
      rows,
    ),
  );
  const headings = [column(stack), columns.map(({ name }) => column(name, "th.split")), column("all"), column("share")];
  return table(
    "totals",
    headings,
    body,
    element("tfoot", {}, line("", element("th", { scope: "row" }, "total"), everything)),
  );
}
