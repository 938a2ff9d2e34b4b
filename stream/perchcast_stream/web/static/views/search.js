// The results of a search, and of "Where else?".

import { ask } from "../shell/api.js";
import { card, element, facts, link, note } from "../parts/elements.js";
import { hitList } from "../parts/hits.js";
import { followButton } from "./review.js";
import { page, pager } from "../parts/paging.js";
import { here, isFiltered, to } from "../shell/place.js";
import { counted, quoted } from "../parts/wording.js";

const TITLES = { phrase: "Exactly ", transcript: "Like " };

export async function searchView({ asked, editing }, q) {
  const { by, at } = here();
  const found = await ask("hits", { ...asked, q, by, at, ...page() });
  const follow = editing && by !== "transcript" && followButton({ query: q }, q);
  const tools = [follow, link(to({ node: "" }), "Tree of words")];
  return results([TITLES[by] ?? "About ", quoted(q)], found, isFiltered() ? " within these filters" : "", tools);
}

/** It takes no filters: its point is to show other stations and other days. */
export async function likeView(_, id) {
  const { at } = here();
  const found = await ask("hits", { q: id, by: "transcript", at, ...page() });
  return results([at ? "Like a passage of " : "Like ", quoted(id)], found, "");
}

function results(title, { total, weak, complete, hits }, where, tools = null) {
  if (!total && !weak) return card("results", title, tools, note(`Nothing found${where}.`));
  const [good, poor] = [hits.filter((hit) => !hit.weak), hits.filter((hit) => hit.weak)];
  const count = `${counted(total, "transcript")}, best first`;
  return card(
    "results",
    title,
    tools,
    total
      ? facts(count, weak > 0 && `${counted(weak, "weak match", "weak matches")} after them`)
      : note(`These are the nearest passages${where}.`),
    good.length > 0 && hitList(good),
    poor.length > 0 &&
      element("div.weak", {}, element("h3", {}, "Less close matches, which may be on other subjects"), hitList(poor)),
    pager(total + weak),
    !complete &&
      note(
        "Only the closest passages were ranked, so there may be more. Narrow the filters, or search for every mention.",
      ),
  );
}
