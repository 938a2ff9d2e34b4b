// The front page: the period's top storylines, its new stories, airtime, watches and broadcasts.

import { airtimeCard, askAirtime } from "./airtime.js";
import { ask } from "../shell/api.js";
import { card, element, note } from "../parts/elements.js";
import { newCard } from "./stories.js";
import { topCard } from "./storylines.js";
import { broadcastsCard } from "./timeline.js";
import { topicCard } from "./topic.js";
import { watchesCard } from "./watches.js";

const [TOP, NEW, BROADCASTS] = [8, 6, 6];
const PATIENCE_MS = 500;

export async function frontView(context) {
  const { overview, asked, preview } = context;
  if (!overview.transcripts) {
    const code = (text) => element("code", {}, text);
    const how = ["Send some with ", code("perchcast publish"), " or add them with ", code("perchcast discover")];
    return card("empty", "No transcripts yet", null, note(how, ". They will appear here."));
  }
  const quick = Promise.all([
    ask("storylines", { ...asked, limit: TOP }),
    askAirtime(asked),
    ask("broadcasts", { ...asked, limit: BROADCASTS }),
  ]);
  // Counting the watches' mentions can take seconds, and the storylines need not wait for that.
  const slow = ask("brief", { ...asked, limit: NEW });
  const soon = Promise.race([slow, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  const [answers, brief] = await Promise.all([quick, soon]);
  if (!brief) preview(layout(context, answers, null));
  return layout(context, answers, await slow);
}

function layout(context, [ranking, airtime, broadcasts], brief) {
  const topic = context.overview.topics.find((each) => String(each.topic) === context.asked.topic);
  const waiting = card("waiting", "New stories", null, note("Loading…"));
  return element(
    "div.overview",
    {},
    element("div", {}, topic && topicCard(context, topic), topCard(ranking)),
    element("div", {}, brief ? newCard(brief, NEW) : waiting),
    element("div", {}, airtimeCard(context, airtime)),
    element("div", {}, brief && watchesCard(brief), broadcastsCard(broadcasts)),
  );
}
