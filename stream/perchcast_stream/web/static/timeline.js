// Broadcasts as strips of their segments, and one broadcast in full.

import { ask } from "./api.js";
import { colour } from "./colours.js";
import { card, element, facts, note } from "./elements.js";
import { similarLink, topicLink } from "./hits.js";
import { changed, filters, here, to } from "./place.js";
import { counted, duration, moment, position, topicName } from "./wording.js";

const [FEW, MANY] = [6, 200];

const length = (timeline) => duration(timeline.segments.reduce((sum, part) => sum + part.seconds, 0));

export async function broadcastsCard() {
  const limit = here().more === "broadcasts" ? MANY : FEW;
  const timelines = await ask("transcripts", { ...filters(), limit: limit + 1 });
  const items = timelines.slice(0, limit).map((timeline) =>
    element(
      "li",
      {},
      element("a.title", { href: to({ transcript: timeline.id }), dir: "auto" }, timeline.id),
      facts(moment(timeline.time), timeline.source, length(timeline)),
      strip(timeline, false),
    ),
  );
  const more =
    limit === FEW && timelines.length > FEW && element("a", { href: changed({ more: "broadcasts" }) }, "More broadcasts");
  const none = note("No broadcasts within these filters.");
  return card("broadcasts", "Latest broadcasts", more, items.length ? element("ol.list", {}, items) : none);
}

export async function timelineView(id) {
  const timeline = await ask("transcript", { id });
  if (!timeline.segments.length) return card("timeline", id, null, note("This transcript has no words."));
  const at = Number(here().at);
  const items = timeline.segments.map((part) => {
    const chosen = part.char_start <= at && at < part.char_end;
    return element(
      "li",
      { "aria-current": chosen && "true", tabindex: -1, "data-focus": chosen, style: { borderColor: colour(part.topic) } },
      facts(
        part.start !== null && element("b", {}, `${position(part.start)}–${position(part.end)}`),
        topicLink(part),
        similarLink(id, part.char_start),
      ),
      element("p.passage", { dir: "auto" }, part.text),
    );
  });
  return card(
    "timeline",
    id,
    element("a", { href: to({ search: id, by: "transcript" }) }, "Similar transcripts"),
    facts(moment(timeline.time), timeline.source, length(timeline), counted(items.length, "segment")),
    strip(timeline, true),
    element("ol.segments", {}, items),
  );
}

/** In a list of broadcasts the title is the tab stop, or there would be ten for each. */
function strip({ id, segments }, reachable) {
  const parts = segments.map((part) => {
    const name = (part.start === null ? "" : `${position(part.start)} `) + topicName(part.topic, part.label);
    return element("a", {
      href: to({ transcript: id, at: part.char_start }),
      title: `${name}\n${part.text.slice(0, 120)}`,
      "aria-label": name,
      tabindex: reachable ? 0 : -1,
      style: { flexGrow: Math.max(part.seconds, 1), background: colour(part.topic) },
    });
  });
  return element("div.strip", {}, parts);
}
