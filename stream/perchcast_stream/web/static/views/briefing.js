// The briefing, laid out to be printed. print.css hides all else.

import { ask, download } from "../shell/api.js";
import { button, card, column, element, facts, link, note, own, table, title } from "../parts/elements.js";
import { placeLink, recordingLink } from "../parts/hits.js";
import { droppedLines, lineTools } from "../parts/lines.js";
import { changed, here, to } from "../shell/place.js";
import { duration, moment, number, position, sourceNames, span } from "../parts/wording.js";

export async function briefingView({ asked, editing }) {
  const wanted = { ...asked, with_watches: here().watches ? true : null };
  const brief = await ask("brief", wanted);
  const others = (heading, headings, stories, cells) => {
    const rows = stories
      .filter(({ is_printed }) => is_printed)
      .map((each) => [link(to({ story: each.story }), own(each.headline)), ...cells(each), duration(each.airtime)]);
    return rows.length > 0 && section(heading, ["story", ...headings, "airtime"], rows);
  };
  const lines = brief.storylines.map((each, index) => storyline(each, index, editing && lineTools(brief, index)));
  const counts = brief.watches.map(({ watch, mentions, usual, routine }) => [
    link(to({ watch }), own(watch)),
    number(mentions),
    usual === null ? "nothing recorded before" : number(usual),
    number(routine),
  ]);
  const toggle = link(changed({ watches: here().watches ? null : "yes" }), here().watches ? "Leave the watches out" : "Add the watches");
  return printable(
    "Briefing",
    brief,
    wanted,
    element("h3", {}, "Storylines"),
    lines.length ? element("ol.list", {}, lines) : note("No storyline aired."),
    brief.totals.storylines > lines.length && note(`These are ${lines.length} of ${number(brief.totals.storylines)}.`),
    editing && droppedLines(brief),
    others("Also new", ["first seen"], brief.new, (each) => [moment(each.first_seen)]),
    others("Also rising", ["usual"], brief.rising, (each) => [duration(each.usual)]),
    here().watches && section("Watches", ["watch", "mentions", "usual", "in adverts"], counts),
    counts.length > 0 && element("p.tools", {}, toggle),
  );
}

export function printable(heading, { since, until, timezone, filters }, asked, ...content) {
  const tools = [
    button("Print", () => print()),
    button("Markdown", () => download("brief.md", asked)),
    button("HTML", () => download("brief.html", asked)),
  ];
  return card("briefing", heading, tools, facts(`${span(since, until)} ${timezone}`, ...filters), content);
}

function storyline({ storyline, heading, developments, airtime, airtime_before, sources, quote }, index, tools) {
  const before = `period before: ${airtime_before ? duration(airtime_before) : airtime_before === 0 ? "none" : "nothing recorded"}`;
  return element(
    "li",
    { "data-key": storyline },
    element("span.rank", {}, String(index + 1)),
    element(
      "div",
      {},
      title(to({ storyline }), heading),
      element("ul", {}, developments.slice(1).map((line) => element("li.headline", { dir: "auto" }, line))),
      facts(element("b.seconds", {}, duration(airtime)), before, sourceNames(sources)),
      developments.every((line) => !quote.text.includes(line.slice(1))) && quotation(quote),
      tools,
    ),
  );
}

function quotation({ text, id, title, url, source, speaker, time, start, char_start }) {
  const place = placeLink(id, char_start, char_start + [...text.replace(/^…|…$/g, "")].length);
  const recording = link(place, own(title ?? id), start !== null && ` at ${position(start)}`);
  return element(
    "blockquote",
    {},
    element("p.passage", { dir: "auto" }, text),
    facts(speaker, source, moment(time), recording, recordingLink(url)),
  );
}

export const section = (heading, headings, rows) => [
  element("h3", {}, heading),
  rows.length ? rowsOf(heading.toLowerCase().replace(/\W+/g, "-"), headings, rows) : note("None."),
];

function rowsOf(name, headings, rows) {
  const lines = rows.map(([first, ...cells]) =>
    element("tr", {}, element("th", { scope: "row" }, first), cells.map((cell) => element("td", {}, cell))),
  );
  return table(name, headings.map((text) => column(text)), lines);
}
