// Past alerts, the latest first, each with a link to what it was about on its day.

import { ask } from "../shell/api.js";
import { card, element, facts, note, title } from "../parts/elements.js";
import { page, pager } from "../parts/paging.js";
import { to } from "../shell/place.js";
import { moment } from "../parts/wording.js";
import { day } from "../shell/zone.js";

const MOST = 1000;

function item({ kind, key, time, text }) {
  const date = day(Date.parse(time));
  const about = to({ [kind]: key, since: date, until: date, period: null });
  return element("li", { "data-key": `${kind} ${key} ${time}` }, title(about, text), facts(kind, moment(time)));
}

export async function alertsView() {
  const [alerts, { offset, limit }] = [await ask("alerts", { limit: MOST }), page()];
  const items = alerts.slice(offset, offset + limit).map(item);
  return card(
    "alerts",
    alerts.length < MOST ? "Alerts" : "The latest alerts",
    null,
    alerts.length ? element("ol.list", {}, items) : note("No alerts yet. They need two days of news to compare with."),
    pager(alerts.length),
  );
}
