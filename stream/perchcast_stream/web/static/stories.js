// New stories, and the passages of one.

import { ask } from "./api.js";
import { card, element, facts, note } from "./elements.js";
import { hitList } from "./hits.js";
import { changed, filters, here, to } from "./place.js";
import { counted, moment } from "./wording.js";

const [FEW, MANY] = [4, 1000];
const TITLE_WORDS = 5;

const title = (story) => story.words.slice(0, TITLE_WORDS).join(", ");

export async function storiesCard() {
  const limit = here().more === "stories" ? MANY : FEW;
  const stories = await ask("stories", { ...filters(), limit: Math.min(limit + 1, MANY) });
  const items = stories.slice(0, limit).map((story) =>
    element(
      "li",
      {},
      element("a.title", { href: to({ story: story.story }), dir: "auto" }, title(story)),
      facts(`first seen ${moment(story.first_seen)}`, counted(story.transcripts.length, "transcript")),
    ),
  );
  const more = stories.length > limit && element("a", { href: changed({ more: "stories" }) }, "More stories");
  const none = note("No stories here. One appears when a subject is new, or surges.");
  return card("stories", "New stories", more, items.length ? element("ol.list", {}, items) : none);
}

export async function storyView(id) {
  const { story, hits } = await ask("story", { id });
  return card(
    "story",
    `Story ${story.story}: ${title(story)}`,
    element("a", { href: to({ search: story.words.join(" ") }) }, "Search for its words"),
    facts(
      `first seen ${moment(story.first_seen)}`,
      `detected ${moment(story.detected)}`,
      counted(story.transcripts.length, "transcript"),
      hits.length < story.transcripts.length && `${hits.length} shown`,
    ),
    hits.length ? hitList(hits) : note("Its transcripts are no longer kept."),
  );
}
