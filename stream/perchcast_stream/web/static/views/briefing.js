// The briefing, laid out to be printed. print.css hides all else.

import { ask, download } from "../shell/api.js";
import { button, card, column, element, facts, link, note, own, table, title } from "../parts/elements.js";
import { placeLink } from "../parts/hits.js";
import { to } from "../shell/place.js";
import { counted, duration, languageName, moment, number, position, sourceNames, span } from "../parts/wording.js";

const LIMIT = 10;

export async function briefingView({ overview, asked }) {
  const brief = await ask("brief", { ...asked, limit: LIMIT + 1 });
  const topic =
    asked.topic &&
    (overview.topics.find((each) => String(each.topic) === asked.topic)?.label ?? `topic ${asked.topic}`);
  const story = (each) => link(to({ story: each.story }), own(each.headline));
  const largest = (stories) => stories.length > LIMIT && note(`These are the ${LIMIT} largest.`);
  return card(
    "briefing",
    "Briefing",
    [button("Print", () => print()), button("Markdown", () => download("brief.md", asked))],
    facts(
      `${span(brief.since, brief.until)} UTC`,
      asked.source,
      topic,
      asked.category,
      asked.language && languageName(asked.language),
    ),
    element("h3", {}, "Top stories"),
    element("ol.list", {}, brief.top.slice(0, LIMIT).map(topStory)),
    note(brief.stories ? `${counted(brief.stories, "story", "stories")} aired in all.` : "No story aired."),
    section(
      "New",
      ["story", "first seen", "airtime"],
      brief.new.slice(0, LIMIT).map((each) => [story(each), moment(each.first_seen), duration(each.airtime)]),
    ),
    largest(brief.new),
    section(
      "Rising",
      ["story", "period before", "airtime"],
      brief.rising.slice(0, LIMIT).map((each) => [story(each), duration(each.airtime_before), duration(each.airtime)]),
    ),
    largest(brief.rising),
    section(
      "Watches",
      ["watch", "mentions", "transcripts"],
      brief.watches.map(({ watch, mentions, transcripts }) => [
        link(to({ watch }), own(watch)),
        number(mentions),
        number(transcripts),
      ]),
    ),
  );
}

function topStory({ story, headline, airtime, sources, quote }, index) {
  const place = placeLink(quote.id, quote.char_start, quote.char_start + [...quote.text.replace(/^…|…$/g, "")].length);
  const recording = link(place, own(quote.id), quote.start !== null && ` at ${position(quote.start)}`);
  return element(
    "li",
    { "data-key": story },
    element("span.rank", {}, String(index + 1)),
    element(
      "div",
      {},
      title(to({ story }), headline),
      facts(element("b.seconds", {}, duration(airtime)), sourceNames(sources)),
      element(
        "blockquote",
        {},
        element("p.passage", { dir: "auto" }, quote.text),
        facts(quote.source, moment(quote.time), recording),
      ),
    ),
  );
}

function section(heading, headings, rows) {
  const lines = rows.map(([name, ...cells]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      cells.map((cell) => element("td", {}, cell)),
    ),
  );
  const content = rows.length
    ? table(
        heading.toLowerCase(),
        headings.map((text) => column(text)),
        lines,
      )
    : note("None.");
  return [element("h3", {}, heading), content];
}
