// One storyline: its airtime by channel, what happened on each day, who had it first, and its passages.

import { grouped, stacked } from "./airtime.js";
import { ask } from "../shell/api.js";
import { AIRTIME, chart } from "../parts/chart.js";
import { sourceColour } from "../parts/colours.js";
import { editButtons, save } from "../parts/edits.js";
import { button, card, element, facts, link, note, own, swatch } from "../parts/elements.js";
import { hitList } from "../parts/hits.js";
import { minutesCard } from "../parts/minutes.js";
import { followButton } from "./review.js";
import { nameChips } from "./names.js";
import { orderMenu, page, pager } from "../parts/paging.js";
import { changed, here, narrowed, to } from "../shell/place.js";
import { clock, counted, dateSpan, duration, period, sourceName } from "../parts/wording.js";

const NAMED = 500; // as in the API

export async function storylineView({ overview, asked, editing }, id) {
  const [{ storyline, days, total_days, names, hits, total, siblings }, airtime, minutes] = await Promise.all([
    ask("storyline", { ...asked, id, sort: here().order, ...page() }),
    ask("airtime", { ...asked, storyline: id, by: "language" }),
    ask("minutes", { ...asked, storyline: id }),
  ]);
  const about = facts(
    `Storyline ${storyline.storyline}`,
    String(storyline.storyline) !== id && `takes in storyline ${id}`,
    element("b.seconds", {}, duration(storyline.airtime)),
    storyline.first_seen && dateSpan(storyline.first_seen, storyline.last_seen),
    storyline.muted && "muted",
  );
  const name = storyline.name || `Storyline ${storyline.storyline}`;
  const heading = [name, editing && [followButton({ storyline: storyline.storyline }, name), editButtons("storyline", { ...storyline, id: storyline.storyline })], about];
  if (!total) return card("story", ...heading, note("It did not air within these filters."));
  const namesNote = total > NAMED && note(`Names are counted in its latest ${counted(NAMED, "passage")}.`);
  const sibling = (other) =>
    element(
      "li",
      { "data-key": other.storyline },
      facts(
        link(to({ storyline: other.storyline }), own(other.name)),
        duration(other.airtime),
        editing &&
          button("Merge into this one", () =>
            save({ command: "merge", kind: "storyline", ids: [other.storyline], into: storyline.storyline }),
          ),
      ),
    );
  const bars = stacked(grouped(airtime.rows, "source", overview), (each) => changed(narrowed(asked, each, airtime.step)));
  return element(
    "div.stack",
    { "aria-label": name },
    card("story", ...heading, nameChips(names), namesNote, chart(bars, AIRTIME, airtime)),
    siblings.length > 0 &&
      card("siblings", "Perhaps the same affair", null, element("ul.list", {}, siblings.map(sibling))),
    !page().offset && minutesCard(minutes, { ...asked, storyline: id }),
    !page().offset &&
      card(
        "days",
        "Day by day",
        orderMenu(),
        element("ol.list", {}, days.map((each) => day(each, overview))),
        total_days > days.length && note(`These are ${days.length} of ${total_days} days. Choose dates for the others.`),
      ),
    card("passages", counted(total, "passage"), null, hitList(hits), pager(total)),
  );
}

function day({ date, headline, airtime, sources, stories }, overview) {
  const channels = Object.entries(sources).map(([source, seconds]) => [
    swatch(sourceColour(source, overview)),
    own(sourceName(source)),
    ` ${duration(seconds)}`,
  ]);
  const firsts = stories.map(({ story, headline, first_source, first_seen }) =>
    facts(link(to({ story }), own(headline)), first_source && ["first on ", own(first_source), ` at ${clock(first_seen)}`]),
  );
  return element(
    "li",
    { "data-key": date },
    element("h3", {}, link(changed({ since: date, until: date, period: null }), period(date, "day"))),
    element("p.headline", { dir: "auto" }, headline),
    facts(element("b.seconds", {}, duration(airtime)), ...channels),
    firsts.length > 0 && element("blockquote", {}, firsts),
  );
}
