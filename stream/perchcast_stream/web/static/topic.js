// What the chosen topic is about.

import { card, element, facts } from "./elements.js";
import { to } from "./place.js";

export function topicCard({ topic, label, words, examples }) {
  const chips = words.map((word) => element("a.chip", { href: to({ search: word }) }, word));
  const passages = examples.map(({ id, text }) =>
    element(
      "li",
      {},
      element("p.passage", { dir: "auto" }, text),
      facts(element("a", { href: to({ transcript: id }) }, id)),
    ),
  );
  return card("topic", `Topic ${topic}: ${label}`, null, element("p.shared", {}, chips), element("ol.list", {}, passages));
}
