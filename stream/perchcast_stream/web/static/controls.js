// The search box and the filters, which stay while the views change.

import { options } from "./elements.js";
import { changed, filters, go, here, to, unfiltered } from "./place.js";
import { counted } from "./wording.js";

const byId = (id) => document.getElementById(id);
const [search, narrowing] = [byId("search"), byId("filters")];

export function wireControls() {
  search.addEventListener("submit", (event) => {
    event.preventDefault();
    go(to({ search: search.elements.search.value, by: search.elements.by.value || null }));
  });
  narrowing.addEventListener("submit", (event) => event.preventDefault());
  narrowing.addEventListener("change", ({ target }) => go(changed({ [target.name]: target.value || null })));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
    event.preventDefault();
    search.elements.search.focus();
  });
}

export function showPlace(view) {
  const place = here();
  search.elements.search.value = place.search ?? "";
  search.elements.by.value = place.by === "meaning" ? "" : (place.by ?? "");
  for (const name of ["since", "until"]) {
    // Setting a date while it is being typed would lose the digits so far.
    const [field, date] = [narrowing.elements[name], (place[name] ?? "").slice(0, 10)];
    if (field.value !== date) field.value = date;
  }
  Object.assign(byId("unfilter"), { href: unfiltered(), hidden: !Object.keys(filters()).length });
  Object.assign(byId("to-overview"), { href: to({}), ariaCurrent: view === "overview" ? "page" : null });
  Object.assign(byId("to-tree"), { href: to({ node: "" }), ariaCurrent: view === "node" ? "page" : null });
}

/** Without an overview there is nothing to filter by. */
export function showFilters(overview, view) {
  narrowing.hidden = !overview?.transcripts || !["overview", "search"].includes(view);
  if (!overview) return;
  const topics = overview.topics.map(({ topic, label }) => [String(topic), label]);
  topics.sort((one, other) => one[1].localeCompare(other[1]));
  fill("topic", "All topics", topics, (topic) => `topic ${topic}`);
  fill("source", "All sources", overview.sources.map((source) => [source, source]), String);
  byId("count").textContent = `${counted(overview.transcripts, "transcript")} · times in UTC`;
}

/** A link may name a value that is not on offer, such as a retired topic. */
function fill(name, all, choices, named) {
  const chosen = here()[name] ?? "";
  const offered = [["", all], ...choices];
  if (!offered.some(([value]) => value === chosen)) offered.push([chosen, named(chosen)]);
  narrowing.elements[name].replaceChildren(...options(offered, chosen));
}
