// Passages, each with its time and the nodes that it shares with the query.

import { colour } from "./colours.js";
import { element, facts, swatch } from "./elements.js";
import { to } from "./place.js";
import { moment, position, topicName } from "./wording.js";

export const hitList = (hits) => element("ol.list.hits", {}, hits.map(item));

export const topicLink = ({ topic, label }) => [
  swatch(colour(topic)),
  topic === null ? topicName(topic) : element("a", { href: to({ topic }) }, topicName(topic, label)),
];

export const similarLink = (id, at) =>
  element("a", { href: to({ search: id, by: "transcript", at }) }, "Where else?");

function item(hit) {
  return element(
    "li",
    {},
    element("a.title", { href: to({ transcript: hit.id, at: hit.char_start }), dir: "auto" }, hit.id),
    facts(
      moment(hit.time),
      hit.source,
      hit.start !== null && `${position(hit.start)}–${position(hit.end)}`,
      topicLink(hit),
      similarLink(hit.id, hit.char_start),
    ),
    element("p.passage", { dir: "auto" }, marked(hit.passage, hit.marks)),
    element("p.shared", {}, hit.shared.map(reason)),
  );
}

function marked(text, marks) {
  const characters = [...text]; // marks count code points, and a string's indexes do not
  const edges = [0, ...marks.flat(), characters.length];
  return edges.slice(1).map((end, index) => {
    const piece = characters.slice(edges[index], end).join("");
    return index % 2 ? element("mark", {}, piece) : piece;
  });
}

function reason({ node, query_words, words }) {
  const [asked, said] = [query_words.join(", "), words.join(", ")];
  const from = asked !== said && element("span.faint", {}, `${asked} → `);
  return element("a.chip", { href: to({ node }), title: `Node ${node}` }, from, said);
}
