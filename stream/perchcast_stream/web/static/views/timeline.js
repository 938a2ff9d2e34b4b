// Broadcasts as strips of their segments, and one broadcast in full.

import { ask } from "../shell/api.js";
import { colour } from "../parts/colours.js";
import { deleteButton, markButton, moveButton } from "../parts/edits.js";
import { card, element, facts, link, marked, note, title } from "../parts/elements.js";
import { placeLink, recordingLink, similarLink, storyLink, topicLink } from "../parts/hits.js";
import { page, pager } from "../parts/paging.js";
import { here, to } from "../shell/place.js";
import { counted, duration, moment, position, topicName } from "../parts/wording.js";

const length = (timeline) => duration(timeline.segments.reduce((sum, part) => sum + part.seconds, 0));

export function broadcastsCard({ total, transcripts }) {
  const all = total > transcripts.length && link(to({ view: "broadcasts" }), `All ${counted(total, "broadcast")}`);
  return card("broadcasts", "Latest broadcasts", all, list(total, transcripts));
}

export async function broadcastsView({ asked }) {
  const { total, transcripts } = await ask("broadcasts", { ...asked, ...page() });
  return card(
    "broadcasts",
    `${counted(total, "broadcast")}, latest first`,
    null,
    list(total, transcripts),
    pager(total),
  );
}

function list(total, timelines) {
  const items = timelines.map((timeline) =>
    element(
      "li",
      { "data-key": timeline.id },
      title(to({ transcript: timeline.id }), timeline.title ?? timeline.id),
      facts(moment(timeline.time), timeline.source, length(timeline)),
      strip(timeline, false),
    ),
  );
  return total ? element("ol.list", {}, items) : note("No broadcasts within these filters.");
}

export async function timelineView({ editing }, id) {
  const timeline = await ask("transcript", { id });
  const erase = editing && deleteButton(id, timeline.title);
  if (!timeline.segments.length) return card("timeline", id, erase, note("This transcript has no words."));
  return card(
    "timeline",
    timeline.title ?? id,
    [link(to({ like: id }), "Similar transcripts"), erase],
    facts(timeline.title && id, moment(timeline.time), timeline.source, length(timeline), counted(timeline.segments.length, "segment")),
    strip(timeline, true),
    element(
      "ol.segments",
      {},
      timeline.segments.map((part) => segment(id, part, editing)),
    ),
  );
}

/** The fragment's `at` picks a segment, and with `end` it marks those characters, also across segments. */
function segment(id, part, editing) {
  const [at, end] = [Number(here().at), Number(here().end)];
  const chosen = part.char_start <= at && at < part.char_end;
  const [first, last] = [Math.max(at, part.char_start), Math.min(end, part.char_end)];
  const marks = first < last ? [[first - part.char_start, last - part.char_start]] : [];
  return element(
    "li",
    {
      "aria-current": chosen && "true",
      tabindex: -1,
      "data-focus": chosen,
      style: { borderColor: colour(part.topic) },
    },
    facts(
      part.start !== null && element("b", {}, `${position(part.start)}–${position(part.end)}`),
      topicLink(part),
      part.category,
      part.repeat && "repeat",
      part.routine && "routine",
      recordingLink(part.url),
      similarLink(id, part.char_start),
    ),
    storyLink(part),
    turns(part, marks),
    editing &&
      part.story !== null &&
      element(
        "div.tools",
        {},
        ["story", "storyline"].map((target) => moveButton("segment", part.segment, part.seconds, target)),
        markButton("segment", part.segment, part.routine),
      ),
  );
}

/** A paragraph for each speaker. */
function turns({ text, turns: spoken }, marks) {
  const characters = [...text];
  return (spoken.length ? spoken : [[0, null]]).map(([start, speaker], index) => {
    const end = spoken[index + 1]?.[0] ?? characters.length;
    const inside = marks.map((mark) => mark.map((at) => Math.min(Math.max(at, start), end) - start));
    const words = marked(characters.slice(start, end).join(""), inside.filter(([first, last]) => first < last));
    return element("p.passage", { dir: "auto" }, speaker && element("span.speaker", {}, speaker, ": "), words);
  });
}

/** In a list of broadcasts the title is the tab stop, or there would be ten for each. */
function strip({ id, segments }, reachable) {
  const parts = segments.map((part) => {
    const name = (part.start === null ? "" : `${position(part.start)} `) + topicName(part.topic, part.label);
    return element("a", {
      href: placeLink(id, part.char_start),
      title: `${name}\n${part.headline ?? part.text.slice(0, 120)}`,
      "aria-label": name,
      tabindex: reachable ? 0 : -1,
      style: { flexGrow: Math.max(part.seconds, 1), background: colour(part.topic) },
    });
  });
  return element("div.strip", {}, parts);
}
