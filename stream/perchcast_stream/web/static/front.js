// The front page: the period's top stories, what is new and rising, airtime, watches and broadcasts.

import { airtimeCard } from "./airtime.js";
import { ask } from "./api.js";
import { card, element, note } from "./elements.js";
import { newCard, risingCard, topCard } from "./stories.js";
import { broadcastsCard } from "./timeline.js";
import { topicCard } from "./topic.js";
import { watchesCard } from "./watches.js";

const NEW_AND_RISING = 4;

export async function frontView(context) {
  const { overview, asked } = context;
  if (!overview.transcripts) {
    const code = (text) => element("code", {}, text);
    const how = ["Send some with ", code("perchcast publish"), " or add them with ", code("perchcast discover")];
    return card("empty", "No transcripts yet", null, note(how, ". They will appear here."));
  }
  const [top, brief, airtime, broadcasts] = await Promise.all([
    topCard(context),
    ask("brief", { ...asked, limit: NEW_AND_RISING + 1 }),
    airtimeCard(context),
    broadcastsCard(context),
  ]);
  const topic = overview.topics.find((each) => String(each.topic) === asked.topic);
  return element(
    "div.overview",
    {},
    element("div", {}, topic && topicCard(context, topic), top),
    element("div", {}, newCard(brief, NEW_AND_RISING), risingCard(brief, NEW_AND_RISING)),
    element("div", {}, airtime),
    element("div", {}, watchesCard(brief), broadcasts),
  );
}
