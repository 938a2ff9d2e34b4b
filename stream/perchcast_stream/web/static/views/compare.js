// Channels side by side. The fragment's `channels` holds the chosen ones, a line for each.

import { ask } from "../shell/api.js";
import { card, column, element, facts, link, note, own, table } from "../parts/elements.js";
import { changed, here, to } from "../shell/place.js";
import { duration, percent } from "../parts/wording.js";

const [AT_FIRST, OFFERED, LIMIT] = [3, 40, 15];

export async function compareView({ overview, asked }) {
  const everywhere = { ...asked, source: null };
  const chosen = here().channels?.split("\n") ?? (await largest(everywhere));
  const chips = [...new Set([...chosen, ...overview.sources.slice(0, OFFERED)])].map((source) => {
    const next = chosen.includes(source) ? chosen.filter((each) => each !== source) : [...chosen, source];
    const attributes = { href: changed({ channels: next.join("\n") || null }), "aria-current": chosen.includes(source) };
    return element("a.chip", attributes, own(source));
  });
  const framed = (...content) => card("compare", "Channels side by side", null, element("p.shared", {}, chips), content);
  if (chosen.length < 2) return framed(note("Choose two sources or more."));
  const found = await ask("compare", { ...everywhere, source: chosen, limit: LIMIT }).catch((refusal) => {
    if (refusal.status !== 400) throw refusal;
    return refusal;
  });
  if (found instanceof Error) return framed(note(found.message));
  const named = ({ storyline, name }) => link(to({ storyline }), own(name));
  const rows = found.storylines.map((each) =>
    element("tr", { "data-key": each.storyline }, element("th", { scope: "row" }, named(each)), each.sources.map(cell)),
  );
  const alone = Object.entries(found.alone).map(
    ([source, lines]) => lines.length > 0 && [element("h3", {}, "Only on ", own(source)), facts(...lines.map(named))],
  );
  return framed(
    note("Each storyline's share of a channel's news, and the words that set that channel apart."),
    table("shares", ["storyline", ...Object.keys(found.airtime)].map((text) => column(text)), rows),
    found.total > rows.length && note(`These are the ${rows.length} largest of ${found.total}.`),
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
  element("td", { title: duration(seconds) }, seconds ? element("b", {}, percent(share)) : "–", facts(words.join(", ")));
