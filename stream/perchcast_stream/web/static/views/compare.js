// Channels side by side. The fragment's `channels` holds the chosen ones, a line for each.

import { ask, download } from "../shell/api.js";
import { button, card, column, element, facts, link, note, own, table } from "../parts/elements.js";
import { page, pager } from "../parts/paging.js";
import { changed, here, to } from "../shell/place.js";
import { duration, percent } from "../parts/wording.js";

const [AT_FIRST, OFFERED, MOST_SAVED] = [3, 40, 100];

export async function compareView({ overview, asked }) {
  const everywhere = { ...asked, source: null };
  const others = here().channels?.split("\n") ?? (await largest(everywhere));
  const chosen = [...new Set([asked.source, ...others].filter(Boolean))]; // the Source filter's is always among them
  const chips = [...new Set([...chosen, ...overview.sources.slice(0, OFFERED)])].map((source) => {
    const next = chosen.includes(source) ? chosen.filter((each) => each !== source) : [...chosen, source];
    const attributes = { href: changed({ channels: next.join("\n") || null, source: null }), "aria-current": chosen.includes(source) };
    return element("a.chip", attributes, own(source));
  });
  const wanted = { ...everywhere, source: chosen };
  const csv = button("CSV", () => download("compare.csv", { ...wanted, limit: MOST_SAVED }), { "aria-label": "Download CSV" });
  const framed = (...content) => card("compare", "Channels side by side", chosen.length > 1 && csv, element("p.shared", {}, chips), content);
  if (chosen.length < 2) return framed(note("Choose two sources or more."));
  const found = await ask("compare", { ...wanted, ...page() }).catch((refusal) => {
    if (refusal.status !== 400) throw refusal;
    return refusal;
  });
  if (found instanceof Error) return framed(note(found.message));
  const named = ({ storyline, name }) => link(to({ storyline }), own(name));
  const rows = found.storylines.map((each) =>
    element("tr", { "data-key": each.storyline }, element("th", { scope: "row" }, named(each)), each.sources.map(cell)),
  );
  const alone = Object.entries(found.alone).map(
    ([source, lines]) => lines.length > 0 && [element("h3", {}, "Of these channels, only on ", own(source)), facts(...lines.map(named))],
  );
  const totals = element(
    "tr",
    {},
    element("th", { scope: "row" }, "all news"),
    Object.values(found.airtime).map((seconds) => element("td", {}, duration(seconds))),
  );
  return framed(
    note("Each storyline's airtime, its share of a channel's news, and the words that set that channel apart."),
    table("shares", ["storyline", ...Object.keys(found.airtime)].map((text) => column(text)), rows, element("tfoot", {}, totals)),
    pager(found.total),
    alone,
  );
}

async function largest(asked) {
  const { rows } = await ask("airtime", { ...asked, by: "language", step: "year" });
  return [...Map.groupBy(rows.filter(({ source }) => source), ({ source }) => source)]
    .map(([source, own]) => [source, own.reduce((sum, { seconds }) => sum + seconds, 0)])
    .sort((one, other) => other[1] - one[1])
    .slice(0, AT_FIRST)
    .map(([source]) => source);
}

const cell = ({ seconds, share, words }) =>
  element("td", {}, seconds ? [element("b", {}, percent(share)), ` ${duration(seconds)}`] : "–", facts(words.join(", ")));
