// Minutes of news by channel, with their share of each channel's own and a total.

import { download } from "../shell/api.js";
import { button, card, column, element, note, own, table } from "./elements.js";
import { percent, sourceName } from "./wording.js";

const HEADINGS = {
  seconds: "minutes",
  share: "share of its news",
  window_seconds: "near the words",
  confirmed: "confirmed",
  likely: "likely",
  in_doubt: "in doubt",
};

const inMinutes = (seconds) => (seconds / 60).toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });

/** `found` is the API's answer to `minutes` with these parameters. */
export function minutesCard(found, parameters) {
  const names = found.columns.filter((name) => HEADINGS[name]);
  const line = (name, row) =>
    element(
      "tr",
      { "data-key": name },
      element("th", { scope: "row" }, own(name)),
      names.map((each) => element("td", {}, each === "share" ? percent(row.share) : inMinutes(row[each]))),
    );
  const content = found.total
    ? table(
        "minutes",
        [column("channel"), names.map((name) => column(HEADINGS[name]))],
        found.rows.map((row) => line(sourceName(row.source), row)),
        element("tfoot", {}, line("total", found.total)),
      )
    : note("No news within these filters.");
  const csv = button("CSV", () => download("minutes.csv", parameters), { "aria-label": "Download the minutes" });
  return card("minutes", "Minutes by channel", csv, content, note(found.method));
}
