// Lists of storylines: the top ones, and all.

import { ask, download } from "../shell/api.js";
import { curve } from "../parts/chart.js";
import { menu } from "../parts/controls.js";
import { button, card, element, facts, link, note, title } from "../parts/elements.js";
import { page, pager } from "../parts/paging.js";
import { here, isFiltered, to } from "../shell/place.js";
import { counted, duration, moment, sourceNames } from "../parts/wording.js";

export function topCard(ranking) {
  const all = ranking.total > 0 && link(to({ view: "storylines" }), `All ${counted(ranking.total, "storyline")}`);
  return card("top", "Top storylines", all, ranked(ranking));
}

export async function storylinesView({ asked }) {
  const wanted = { ...asked, sort: here().sort ?? "airtime", all: here().all };
  const ranking = await ask("storylines", { ...wanted, ...page() });
  const tools = [
    menu("sort", "Order", [
      ["", "most airtime"],
      ["newest", "newest"],
    ]),
    menu("all", "Which storylines", [
      ["", "listed"],
      ["true", "also muted"],
    ]),
    button("CSV", () => download("storylines.csv", wanted), { "aria-label": "Download CSV" }),
  ];
  return card("storylines", counted(ranking.total, "storyline"), tools, ranked(ranking), pager(ranking.total));
}

function ranked({ total, storylines, offset, curves, curve_start }) {
  if (!total) {
    return note(isFiltered() ? "No storyline aired within these filters." : "None yet. One appears with its second report.");
  }
  const items = storylines.map(({ storyline, name, headline, airtime, sources, muted }, index) =>
    element(
      "li",
      { "data-key": storyline },
      element("span.rank", {}, String(offset + index + 1)),
      element(
        "div",
        {},
        title(to({ storyline }), name),
        element("p.headline", { dir: "auto" }, headline),
        facts(element("b.seconds", {}, duration(airtime)), sourceNames(sources), muted && "muted"),
      ),
      curve(curves[index], `Airtime from ${moment(curve_start)} on`),
    ),
  );
  return element("ol.list.ranked", {}, items);
}
