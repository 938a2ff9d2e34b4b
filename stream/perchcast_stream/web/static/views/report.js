// A client's report, laid out to be printed.

import { ask, download } from "../shell/api.js";
import { printable, section } from "./briefing.js";
import { button, element, link, note, own } from "../parts/elements.js";
import { placeLink, recordingLink } from "../parts/hits.js";
import { to } from "../shell/place.js";
import { moment, number, percent, sourceName } from "../parts/wording.js";

const MOST_CLIPS = 300;

const known = (count) => (count === null ? "nothing recorded" : number(count));

const sum = (rows, name) => rows.reduce((total, row) => total + (row[name] ?? 0), 0);

/** A section without the columns in which every row has null. */
function columns(heading, rows) {
  const names = Object.keys(rows[0]).filter((name) => rows.some((row) => (row[name] ?? null) !== null));
  return section(heading, names, rows.map((row) => names.map((name) => row[name])));
}

/** `names` has a line for each watch. */
export async function reportView({ asked }, names) {
  const wanted = { ...asked, watch: names.split("\n") };
  const [report, saved] = await Promise.all([ask("brief", wanted), ask("watches")]);
  const others = saved.map(({ name }) => name).filter((name) => !wanted.watch.includes(name));
  const chip = (name) => element("a.chip", { href: to({ report: `${names}\n${name}` }) }, "+ ", own(name));
  const isOne = report.watches.length === 1;
  const totals = report.watches.map((each) => ({
    name: link(to({ watch: each.watch }), own(each.watch)),
    clips: number(each.clips.length),
    "clips before": known(each.clips_before),
    mentions: number(each.mentions),
    "mentions before": known(each.mentions_before),
    audience: each.audience && number(each.audience),
    "share of voice": isOne ? null : percent(each.share),
  }));
  return printable(
    report.title,
    report,
    wanted,
    element(
      "p.shared.tools",
      {},
      button("Clips as CSV", () => download("clips.csv", wanted)),
      others.length > 0 && [" Compare with: ", others.slice(0, 30).map(chip)],
    ),
    columns("In all", totals),
    report.watches.some(({ audience }) => audience) &&
      note("Each clip adds its channel's audience, where that is known, so a person may count many times."),
    report.watches.filter(({ mentions }) => mentions).map((each) => watchReport(each, isOne ? "" : `${each.watch}: `)),
  );
}

function watchReport({ days, sources, clips }, prefix) {
  const most = Math.max(...Object.values(days));
  const bar = (count) => element("span.printed-bar", { style: { width: `${(100 * count) / most}%` } });
  const channel = (name, rows) => ({
    channel: own(name),
    clips: number(sum(rows, "clips")),
    mentions: number(sum(rows, "mentions")),
    audience: rows.some(({ audience }) => audience !== null) ? number(sum(rows, "audience")) : null,
  });
  const clip = ({ quote, mentions }) => ({
    time: moment(quote.time),
    channel: own(sourceName(quote.source)),
    programme: [link(placeLink(quote.id, quote.char_start), own(quote.title ?? quote.id)), " ", recordingLink(quote.url)],
    speaker: quote.speaker && own(quote.speaker),
    quote: ["“", own(quote.text), "”"],
    mentions: number(mentions),
  });
  const later = clips.slice(MOST_CLIPS);
  const rest = later.length ? [{ quote: `${number(later.length)} later clips`, mentions: number(sum(later, "mentions")) }] : [];
  const chart = Object.entries(days).map(([date, count]) => ({ date, mentions: number(count), "": bar(count) }));
  return [
    chart.length > 1 && element("div.days", {}, columns(`${prefix}Mentions over time`, chart)),
    columns(`${prefix}Channels`, [...sources.map((each) => channel(sourceName(each.source), [each])), channel("in all", sources)]),
    element("div.clips", {}, columns(`${prefix}Clips`, [...clips.slice(0, MOST_CLIPS).map(clip), ...rest])),
  ];
}
