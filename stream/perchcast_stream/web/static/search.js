// The results of a search.

import { ask } from "./api.js";
import { card, element, facts, note } from "./elements.js";
import { hitList } from "./hits.js";
import { changed, filters, here } from "./place.js";
import { counted } from "./wording.js";

const [FEW, MANY] = [10, 100];
const TITLES = { phrase: "Exactly", transcript: "Like" };
const TITLE_CHARACTERS = 80;

export async function searchView(q) {
  const { by, at, more } = here();
  const hits = await ask("search", { ...filters(), q, by, at, limit: more ? MANY : FEW });
  const short = q.length > TITLE_CHARACTERS ? `${q.slice(0, TITLE_CHARACTERS)}…` : q;
  const title = `${TITLES[by] ?? "About"} ${at ? "a passage of " : ""}“${short}”`;
  if (!hits.length) {
    const narrowed = Object.keys(filters()).length > 0;
    return card("results", title, null, note(narrowed ? "Nothing found within these filters." : "Nothing found."));
  }
  return card(
    "results",
    title,
    facts(`${counted(hits.length, "passage")}, best first`),
    hitList(hits),
    !more && hits.length === FEW && element("a", { href: changed({ more: "hits" }) }, "More passages"),
  );
}
