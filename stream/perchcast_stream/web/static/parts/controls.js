// The links to the views, the search box and the filters, which stay while the views change.

import { element, options } from "./elements.js";
import { patch } from "../shell/patch.js";
import { changed, go, here, isFiltered, range, to, unfiltered } from "../shell/place.js";
import { day } from "../shell/zone.js";
import { languageName, span } from "./wording.js";

const byId = (id) => document.getElementById(id);
const [search, narrowing] = [byId("search"), byId("filters")];
const LINKS = {
  front: ["Overview", {}],
  storylines: ["Storylines", { view: "storylines" }],
  stories: ["Stories", { view: "stories" }],
  names: ["Names", { view: "names" }],
  compare: ["Channels", { view: "compare" }],
  watches: ["Watches", { view: "watches" }],
  alerts: ["Alerts", { view: "alerts" }],
  briefing: ["Briefing", { view: "briefing" }],
};
const PERIODS = [
  ["day", "Latest 24 hours"],
  ["week", "Latest 7 days"],
  ["month", "Latest 30 days"],
];
const TYPING_MS = 1000; // a pause this long ends the typing of a date

let searched = null;

export function wireControls() {
  search.addEventListener("submit", (event) => {
    event.preventDefault();
    go(to({ search: search.elements.search.value, by: search.elements.by.value || null }));
  });
  narrowing.addEventListener("submit", (event) => event.preventDefault());
  for (const menu of narrowing.querySelectorAll("select")) {
    const cleared = { period: { since: null, until: null }, group: { topic: null } }[menu.name];
    menu.addEventListener("change", () => go(changed({ [menu.name]: menu.value || null, ...cleared })));
  }
  narrowing.querySelectorAll("input").forEach(wireDate);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, select, dialog")) return;
    event.preventDefault();
    search.elements.search.focus();
  });
}

/** The browser reports a change after each digit. One visit to the field makes one entry in the history. */
function wireDate(field) {
  let [timer, typed, entry] = [null, false, null];
  const apply = ({ paused = false } = {}) => {
    clearTimeout(timer);
    if (paused && field.name !== "day" && Object.keys(datesWith(field)).length > 1) return; // it may be half typed
    if (!field.validity.valid || field.value === shownDates()[field.name]) return;
    const [link, replace] = [changed({ ...datesWith(field), period: null }), entry === location.hash];
    go(link, { replace });
    entry = link;
  };
  field.addEventListener("pointerdown", () => (typed = false));
  field.addEventListener("keydown", ({ key }) => (key === "Enter" ? apply() : (typed = true)));
  field.addEventListener("change", () => {
    clearTimeout(timer);
    if (typed) timer = setTimeout(apply, TYPING_MS, { paused: true });
    else apply();
  });
  field.addEventListener("blur", () => {
    apply();
    [typed, entry] = [false, null];
  });
}

/** One day sets both ends. An end that passes the other takes it along. */
function datesWith({ name, value }) {
  const { since, until } = { ...shownDates(), [name]: value };
  const isBoth = name === "day" || (since && until && since > until);
  return isBoth ? { since: value || null, until: value || null } : { [name]: value || null };
}

function shownDates() {
  const [start, end] = range(here());
  const [since, until] = [Number.isFinite(start) ? day(start) : "", Number.isFinite(end) ? day(end - 1) : ""];
  return { since, until, day: since === until ? since : "" };
}

export function showPlace(view) {
  const place = here();
  // What is typed stays until the reader moves to another search, or away from one.
  const wanted = JSON.stringify([place.search, place.by]);
  if (wanted !== searched) {
    search.elements.search.value = place.search ?? "";
    search.elements.by.value = place.by === "meaning" ? "" : (place.by ?? "");
  }
  searched = wanted;
  for (const [name, date] of Object.entries(shownDates())) {
    // Setting a date while it is being typed would lose the digits so far.
    if (narrowing.elements[name].value !== date) narrowing.elements[name].value = date;
  }
  const timed = range(place).some(Number.isFinite) && [place.since, place.until].some((time) => time?.includes("T"));
  Object.assign(byId("times"), { hidden: !timed, textContent: timed ? span(...range(place)) : "" });
  Object.assign(byId("within"), { hidden: !place.query, textContent: `Mentioning ${place.query} ×`, href: changed({ query: null }) });
  Object.assign(byId("unfilter"), { href: unfiltered(), hidden: !isFiltered() });
  const links = Object.entries(LINKS).map(([name, [text, target]]) =>
    element("a", { href: to(target), "aria-current": name === view && "page" }, text),
  );
  patch(document.querySelector("header nav"), links);
}

/** Without an overview there is nothing to filter by. */
export function showFilters(overview, { filtered, undated = "All time" }) {
  narrowing.hidden = !overview?.transcripts || !filtered;
  const { topics = [], sources = [], categories = [], languages = [] } = overview ?? {};
  const labels = topics
    .filter(({ parent }) => !here().group || parent === here().group)
    .map(({ topic, label, muted }) => [String(topic), muted ? `${label} (muted)` : label]);
  const groups = [...new Set(topics.map(({ parent }) => parent).filter(Boolean))].sort();
  fill(
    "group",
    "All groups",
    groups.map((group) => [group, group]),
  );
  const dated = here().since || here().until;
  fill("period", undated, dated ? [...PERIODS, ["dates", "These dates"]] : PERIODS, dated ? "dates" : undefined);
  fill(
    "source",
    "All sources",
    sources.map((source) => [source, source]),
  );
  fill(
    "topic",
    "All topics",
    labels.sort((one, other) => one[1].localeCompare(other[1])),
    undefined,
    "topic ",
  );
  fill(
    "category",
    "All categories",
    categories.map(({ name }) => [name, name]),
  );
  fill("language", "All languages", languages.length > 1 ? languages.map((code) => [code, languageName(code)]) : []);
}

/** A link may name a value that is not on offer, such as a retired topic. A menu with no choice is hidden. */
function fill(name, all, choices, chosen = here()[name] ?? "", prefix = "") {
  const [menu, offered] = [narrowing.elements[name], [["", all], ...choices]];
  if (!offered.some(([value]) => value === chosen)) offered.push([chosen, prefix + chosen]);
  patch(menu, options(offered, chosen));
  if (menu.value !== chosen) menu.value = chosen;
  menu.closest("label").hidden = offered.length === 1;
}

/** A menu that sets one value of the fragment. */
export function menu(name, label, choices) {
  const onchange = (event) => go(changed({ [name]: event.target.value || null }));
  return element("select", { "aria-label": label, "data-key": name, onchange }, options(choices, here()[name] ?? ""));
}
