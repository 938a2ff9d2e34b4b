// Passages, each with its time and the nodes that it shares with the query.

import { colour } from "./colours.js";
import { element, facts, link, marked, own, swatch, title } from "./elements.js";
import { to } from "../shell/place.js";
import { moment, position, topicName } from "./wording.js";

export const hitList = (hits, { withStory = true } = {}) =>
  element(
    "ol.list.hits",
    {},
    hits.map((hit) => item(hit, withStory)),
  );

/** A link to a broadcast, with these characters marked. */
export const placeLink = (id, at, end) => to({ transcript: id, at, end });

export const hitLink = (hit) => placeLink(hit.id, hit.passage_start, hit.passage_end);

export const topicLink = ({ topic, label }) => [
  swatch(colour(topic)),
  topic === null ? topicName(topic) : link(to({ topic }), own(topicName(topic, label))),
];

/** A story has a headline from its second report on. */
export const storyLink = ({ story, headline }) =>
  Boolean(headline) && element("p.facts.told", {}, "Story: ", link(to({ story }), own(headline)));

export const recordingLink = (url) =>
  /^https?:/i.test(url) && element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "Play");

export const similarLink = (id, at) => link(to({ like: id, at }), "Where else?");

export function wordChips(words) {
  return element(
    "p.shared",
    {},
    words.map((word) => element("a.chip", { href: to({ search: word }), title: "Search for it", dir: "auto" }, word)),
  );
}

function item(hit, withStory) {
  return element(
    "li",
    { "data-key": `${hit.char_start} ${hit.id}` },
    title(hitLink(hit), hit.title ?? hit.id),
    facts(
      moment(hit.time),
      hit.source,
      hit.speaker,
      hit.start !== null && `${position(hit.start)}–${position(hit.end)}`,
      recordingLink(hit.url),
      topicLink(hit),
      similarLink(hit.id, hit.char_start),
    ),
    element("p.passage", { dir: "auto" }, marked(hit.passage, hit.marks)),
    withStory && [storyLink(hit), element("p.shared", {}, hit.shared.map(reason))],
  );
}

function reason({ node, query_words, words }) {
  const [asked, said] = [query_words.join(", "), words.join(", ")];
  const from = asked !== said && element("span.faint", {}, own(asked), " → ");
  return element("a.chip", { href: to({ node }), title: `Node ${node}` }, from, own(said));
}
