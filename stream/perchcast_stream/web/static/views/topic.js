// What the chosen topic is about.

import { editButtons } from "../parts/edits.js";
import { card, element, facts, link, own } from "../parts/elements.js";
import { wordChips } from "../parts/hits.js";
import { to } from "../shell/place.js";

export function topicCard({ asked, editing }, { topic, label, words, examples, muted, languages }) {
  const passages = examples.map(({ id, text }) =>
    element("li", {}, element("p.passage", { dir: "auto" }, text), facts(link(to({ transcript: id }), own(id)))),
  );
  return card(
    "topic",
    [`Topic ${topic}: `, own(label), muted && " (muted)"],
    editing && editButtons("topic", { id: topic, name: label, named: true, muted }),
    wordChips(languages[asked.language]?.words ?? words),
    passages.length > 0 &&
      element("details", {}, element("summary", {}, "Typical passages"), element("ol.list", {}, passages)),
  );
}
