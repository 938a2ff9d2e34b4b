// The watches with their counts, and one watch with its mentions.

import { ask, Refusal } from "../shell/api.js";
import { removeWatchButton, save, watchButton } from "../parts/edits.js";
import { card, element, facts, link, note, title } from "../parts/elements.js";
import { mentionsCard } from "./mentions.js";
import { minutesCard } from "../parts/minutes.js";
import { page, pager } from "../parts/paging.js";
import { day } from "../shell/zone.js";
import { to } from "../shell/place.js";
import { counted, number, span } from "../parts/wording.js";

const FEW = 5;

const NONE = "No watches yet. A watch is a saved query, such as a client's name.";

const definition = ({ query, by }) =>
  facts([by === "meaning" ? "Subject: " : "Query: ", element("code", { dir: "auto" }, query)]);

function item({ watch, mentions, transcripts, routine, usual }, about = null, period = {}) {
  const count = mentions ? `${counted(mentions, "mention")} in ${counted(transcripts, "transcript")}` : "no mention";
  return element("li", { "data-key": watch }, title(to({ watch, ...period }), watch), facts(count, usual !== null && `usual: ${number(usual)}`, routine > 0 && `${number(routine)} more in adverts`), about);
}

export function watchesCard({ watches, since, until }) {
  if (!watches.length) return null;
  const all =
    watches.length > FEW && link(to({ view: "watches" }), `All ${counted(watches.length, "watch", "watches")}`);
  return card(
    "watches",
    "Watches",
    all,
    facts(span(since, until)),
    element(
      "ol.list",
      {},
      watches.slice(0, FEW).map((each) => item(each, null, { since, until, period: null })),
    ),
  );
}

export async function watchesView({ asked, editing }) {
  const [saved, watches] = await Promise.all([ask("watches"), ask("watch_counts", asked)]);
  const [byName, { offset, limit }] = [new Map(saved.map((watch) => [watch.name, watch])), page()];
  const items = watches
    .slice(offset, offset + limit)
    .map((each) => item(each, byName.has(each.watch) && definition(byName.get(each.watch))));
  const how = !editing && [
    " Add one with ",
    element("code", {}, "perchcast watch add"),
    ", or here with the edit token.",
  ];
  return card(
    "watches",
    watches.length ? counted(watches.length, "watch", "watches") : "Watches",
    editing && watchButton("Add a watch"),
    watches.length ? element("ol.list", {}, items) : note(NONE, how),
    pager(watches.length),
  );
}

export async function watchView(context, name) {
  const watch = (await ask("watches")).find((each) => each.name === name);
  if (!watch) throw new Refusal(404, `There is no watch “${name}”.`);
  const parameters = { ...context.asked, watch: name };
  const [minutes, { first, last }, open] = await Promise.all([ask("minutes", parameters), ask("airtime", { ...context.asked, by: "language", step: "year" }), watch.by === "meaning" && ask("questions", { ...context.asked, name, limit: 1 })]);
  const teaching = open && [
    link(to({ review: name }), "Review"),
    open.answers > 0 && open.new > 0 && link(to({ review: name, period: "day", since: null, until: null }), `${counted(open.new, "question")} on the latest day`),
  ];
  // With no dates this page shows all time, and a report would show the latest day.
  const dates = context.asked.since || !first ? {} : { since: day(Date.parse(first)), until: context.asked.until ?? day(Date.parse(last)) };
  const tools = [teaching, link(to({ report: name, ...dates }), "Report"), context.editing && [watchButton("Change", watch), removeWatchButton(name)]];
  const change = context.editing && ((query) => save({ command: "add_watch", name, query }));
  const dismiss = context.editing && (({ segment, char_start }) => save({ command: "dismiss_mention", name, segment, char_start }));
  const above = !page().offset && minutesCard(minutes, parameters);
  return mentionsCard(context, { watch: name }, name, tools, { about: [definition(watch), above], change, dismiss });
}
