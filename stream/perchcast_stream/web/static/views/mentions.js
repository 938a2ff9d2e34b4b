// Every mention of a query or a watch: over time, by source, and one by one.

import { ask, download } from "../shell/api.js";
import { chart, MENTIONS } from "../parts/chart.js";
import { colour } from "../parts/colours.js";
import { watchThisButton } from "../parts/edits.js";
import { button, card, element, facts, link, marked, note, own, title } from "../parts/elements.js";
import { placeLink, recordingLink, storyLink } from "../parts/hits.js";
import { page, pager } from "../parts/paging.js";
import { changed, go, isFiltered, narrowed, to } from "../shell/place.js";
import { counted, moment, number, position, quoted, sourceName } from "../parts/wording.js";

const STEP_SECONDS = { hour: 3600, day: 86_400, month: 2_629_800 };
const MOST_DAYS = 400; // beyond that, a bar is a month
const SOURCES_NAMED = 12;

export function mentionsView(context, q) {
  return mentionsCard(
    context,
    { q },
    ["Mentions of ", quoted(q)],
    [link(to({ query: q }), "Airtime"), context.editing && watchThisButton(context.overview, q)],
    { change: (query) => go(changed({ search: query })) },
  );
}

/** `wanted` holds the query `q`, or the name of a `watch`. `change` is called with a query that takes or drops a spelling. */
export async function mentionsCard({ asked }, wanted, heading, tools, { about, change, dismiss }) {
  const found = await ask("mentions", { ...asked, ...wanted, sort: "newest", ...page() });
  const reading = [facts(["Read as ", own(found.reading)]), spellings(found, change)];
  if (!found.total)
    return card(
      "mentions",
      heading,
      tools,
      about,
      reading,
      note(isFiltered() ? "No mention within these filters." : "No mention yet."),
    );
  return card(
    "mentions",
    heading,
    [tools, button("CSV", () => download("mentions.csv", { ...asked, ...wanted }), { "aria-label": "Download CSV" })],
    about,
    element(
      "p.total",
      {},
      `${counted(found.total - found.routine, "mention")} in ${counted(found.news_transcripts, "transcript")}, latest first`,
      found.routine > 0 && `; ${number(found.routine)} more in adverts and other routine`,
    ),
    !page().offset && [reading, sources(found.sources), overTime(found, asked)],
    element("ol.list.hits", {}, found.mentions.map((each) => item(each, dismiss))),
    pager(found.total),
  );
}

function spellings({ spellings: counted, left_out }, change) {
  const chip = (sign, action) => ({ words, mentions, unsure, query }) => {
    const name = unsure ? `${words}, where case cannot tell` : words;
    const text = [own(name), `: ${number(mentions)}`];
    if (!change || !query) return element("span.chip", {}, text);
    return button([text, ` ${sign}`], () => change(query), { "aria-label": `${action} ${name}`, class: "chip" });
  };
  return [
    counted.length > 0 && element("p.shared", {}, "Counted: ", counted.map(chip("−", "Drop"))),
    left_out.length > 0 && element("p.shared", {}, "Not counted: ", left_out.map(chip("+", "Take"))),
  ];
}

function sources(counts) {
  const chips = counts
    .slice(0, SOURCES_NAMED)
    .map(({ source, mentions }) =>
      element("a.chip", { href: source && changed({ source }) }, own(sourceName(source)), `: ${number(mentions)}`),
    );
  const rest = counts.slice(SOURCES_NAMED);
  const others = `${counted(rest.length, "other")}: ${number(rest.reduce((sum, each) => sum + each.mentions, 0))}`;
  return element("p.shared", {}, chips, rest.length > 0 && element("span.chip", {}, others));
}

export function overTime({ days, hours, first, last }, asked) {
  const within = (ms) => Date.parse(last) - Date.parse(first) <= ms;
  const step = hours && within(3 * 86_400_000) ? "hour" : within(MOST_DAYS * 86_400_000) ? "day" : "month";
  const counts = Object.entries(step === "hour" ? hours : days);
  const bars = [...Map.groupBy(counts, ([period]) => (step === "month" ? `${period.slice(0, 7)}-01` : period))].map(
    ([period, own]) => ({
      period,
      parts: [{ name: "mentions", colour: colour(0), amount: own.reduce((sum, [, count]) => sum + count, 0) }],
      link: changed(narrowed(asked, period, step)),
    }),
  );
  return chart(bars, MENTIONS, { step, step_seconds: STEP_SECONDS[step], first, last });
}

function item(mention, dismiss) {
  const { id, char_start, char_end, excerpt, marks } = mention;
  return element(
    "li",
    { "data-key": `${char_start} ${id}` },
    title(placeLink(id, char_start, char_end), mention.title ?? id),
    facts(moment(mention.time), mention.source, mention.speaker, mention.start !== null && `at ${position(mention.start)}`, mention.routine && "routine", recordingLink(mention.url), dismiss && button("Dismiss", () => dismiss(mention))),
    element("p.passage", { dir: "auto" }, marked(excerpt, marks)),
    storyLink(mention),
  );
}
