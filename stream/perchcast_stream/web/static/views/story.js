// One story: who had it first, how each source covered it, and its passages.

import { grouped, stacked } from "./airtime.js";
import { ask } from "../shell/api.js";
import { AIRTIME, chart } from "../parts/chart.js";
import { sourceColour } from "../parts/colours.js";
import { editButtons, markButton, moveButton } from "../parts/edits.js";
import { card, element, facts, link, marked, note, own, swatch } from "../parts/elements.js";
import { hitLink, hitList, topicLink, wordChips } from "../parts/hits.js";
import { orderMenu, page, pager } from "../parts/paging.js";
import { here, isFiltered, to } from "../shell/place.js";
import { counted, delay, duration, languageName, moment, sourceName } from "../parts/wording.js";

export async function storyView({ overview, asked, editing }, id) {
  const [{ story, hits, sources, total, first }, airtime] = await Promise.all([
    ask("story", { ...asked, id, sort: here().order, ...page() }),
    ask("airtime", { ...asked, story: id }),
  ]);
  const label = overview.topics.find(({ topic }) => topic === story.topic)?.label;
  const about = facts(
    `Story ${story.story}`,
    String(story.story) !== id && `takes in story ${id}`,
    element("b.seconds", {}, duration(story.airtime)),
    `${moment(story.first_seen)} to ${moment(story.last_seen)}`,
    story.storyline !== null && link(to({ storyline: story.storyline }), "Its storyline"),
    story.topic !== null && topicLink({ topic: story.topic, label }),
    story.routine && "routine",
    story.muted && "muted",
  );
  const translations = Object.entries(story.languages)
    .slice(1)
    .map(([code, { headline }]) =>
      element("p", {}, element("span.faint", {}, `${languageName(code)}: `), element("bdi", { lang: code }, headline)),
    );
  const tools = editing && [
    editButtons("story", { ...story, id: story.story, name: story.headline }),
    !story.routine && moveButton("story", story.story, story.airtime, "storyline"),
    markButton("story", story.story, story.routine),
  ];
  const heading = [story.headline || `Story ${story.story}`, tools, about, translations, wordChips(story.words)];
  if (!sources.length) return card("story", ...heading, note(isFiltered() ? "It did not air within these filters." : "Its transcripts are no longer kept."));
  return element(
    "div.stack",
    { "aria-label": heading[0] },
    card(
      "story",
      ...heading,
      airtime.rows.length > 0 && chart(
        stacked(grouped(airtime.rows, "source", overview), () => null),
        AIRTIME,
        airtime,
      ),
    ),
    !page().offset &&
      card(
        "coverage",
        first === sources[0].source ? "Who had it first" : "Who aired it",
        null,
        element(
          "ol.list",
          {},
          sources.map((each) => coverage(each, sources[0], first, overview)),
        ),
      ),
    card(
      "passages",
      counted(total, "passage"),
      orderMenu(),
      hitList(here().order ? hits : hits.toReversed(), { withStory: false }),
      pager(total),
    ),
  );
}

function coverage({ source, first_seen, seconds, segments, opening }, earliest, first, overview) {
  const later = (Date.parse(first_seen) - Date.parse(earliest.first_seen)) / 1000;
  return element(
    "li",
    { "data-key": source },
    element(
      "h3",
      {},
      swatch(sourceColour(source, overview)),
      own(sourceName(source)),
      " ",
      source !== null && source === first && element("span.chip", {}, "first"),
      later > 0 && first === earliest.source && element("span.faint", {}, `${delay(later)} later`),
    ),
    facts(
      link(hitLink(opening), moment(first_seen)),
      element("b.seconds", {}, duration(seconds)),
      counted(segments, "passage"),
    ),
    element("p.passage", { dir: "auto" }, marked(opening.passage, opening.marks)),
  );
}
