// Lists of stories: all of them, and the new ones.

import { ask, download } from "../shell/api.js";
import { curve } from "../parts/chart.js";
import { menu } from "../parts/controls.js";
import { button, card, element, facts, link, note, title } from "../parts/elements.js";
import { page, pager } from "../parts/paging.js";
import { here, isFiltered, to } from "../shell/place.js";
import { counted, duration, moment, sourceNames, span } from "../parts/wording.js";

const none = () =>
  note(
    isFiltered()
      ? "No story aired within these filters."
      : "No stories yet. One appears once two reports have told it.",
  );

export async function storiesView({ asked }) {
  const wanted = { ...asked, sort: here().sort ?? "airtime", all: here().all };
  const ranking = await ask("ranking", { ...wanted, ...page() });
  const tools = [
    menu("sort", "Order", [
      ["", "most airtime"],
      ["newest", "newest"],
    ]),
    menu("all", "Which stories", [
      ["", "news"],
      ["true", "also routine and muted"],
    ]),
    button("CSV", () => download("stories.csv", wanted), { "aria-label": "Download CSV" }),
  ];
  return card(
    "stories",
    counted(ranking.total, "story", "stories"),
    tools,
    ranking.total ? ranked(ranking) : none(),
    pager(ranking.total),
  );
}

function ranked({ stories, offset, curve_start, curve_seconds }) {
  const items = stories.map((story, index) => {
    const peak = Date.parse(curve_start) + 1000 * curve_seconds * story.curve.indexOf(Math.max(...story.curve));
    const merged = story.merged_into !== null && `merged into story ${story.merged_into}`;
    return element(
      "li",
      { "data-key": story.story },
      element("span.rank", {}, String(offset + index + 1)),
      element(
        "div",
        {},
        title(to({ story: story.story }), story.headline || `Story ${story.story}`),
        facts(
          element("b.seconds", {}, duration(story.airtime)),
          sourceNames(story.sources),
          story.routine && "routine",
          story.muted && "muted",
          merged,
        ),
      ),
      curve(story.curve, `Airtime from ${moment(curve_start)} on, highest around ${moment(peak)}`),
    );
  });
  return element("ol.list.ranked", {}, items);
}

/** The briefing covers the chosen dates, or else the latest day, so the card says which. */
export function newCard(brief, limit) {
  const items = brief.new.slice(0, limit).map((story) =>
    element(
      "li",
      { "data-key": story.story },
      title(to({ story: story.story }), story.headline),
      facts(`first seen ${moment(story.first_seen)}`, duration(story.airtime)),
    ),
  );
  return card(
    "new",
    "New stories",
    brief.totals.new > limit && link(to({ view: "briefing" }), "More in the briefing"),
    facts(span(brief.since, brief.until)),
    items.length ? element("ol.list", {}, items) : note("No story began in this period."),
  );
}
