// Who and what was named most or is rising, and one name with its curve and storylines.

import { ask, download } from "../shell/api.js";
import { menu } from "../parts/controls.js";
import { editButtons, save, watchThisButton } from "../parts/edits.js";
import { button, card, element, facts, link, note, own, title } from "../parts/elements.js";
import { overTime } from "./mentions.js";
import { here, to } from "../shell/place.js";
import { counted, number, sourceNames } from "../parts/wording.js";

const LIMIT = 50;

export const nameChips = (names) =>
  element(
    "p.shared",
    {},
    names.map(({ name, mentions }) => element("a.chip", { href: to({ name }) }, own(name), `: ${number(mentions)}`)),
  );

export async function namesView({ asked }) {
  const wanted = { ...asked, kind: here().kind, sort: here().sort, limit: LIMIT };
  const items = (await ask("names", wanted)).map(({ name, kind, mentions, usual, spellings, sources }, index) =>
    element(
      "li",
      { "data-key": `${kind} ${name}` },
      element("span.rank", {}, String(index + 1)),
      element(
        "div",
        {},
        title(to({ name }), name),
        facts(
          element("b.seconds", {}, counted(mentions, "mention")),
          usual === null ? wanted.sort === "rising" && "nothing recorded before" : `usual: ${number(usual)}`,
          kind,
          sourceNames(sources),
          spellings.length > 1 && spellings.join(", "),
        ),
      ),
    ),
  );
  const tools = [
    menu("kind", "Which names", [
      ["", "all names"],
      ["person", "people"],
      ["place", "places"],
      ["organisation", "organisations"],
    ]),
    menu("sort", "Order", [
      ["", "most named"],
      ["rising", asked.since || asked.until ? "rising" : "rising in the latest day"],
    ]),
    button("CSV", () => download("names.csv", wanted), { "aria-label": "Download CSV" }),
  ];
  const list = items.length ? element("ol.list.ranked", {}, items) : note("No names within these filters.");
  return card("names", "Names", tools, list, items.length === LIMIT && note(`These are the first ${LIMIT}.`));
}

export async function nameView({ overview, asked, editing }, wanted) {
  const found = await ask("name", { ...asked, name: wanted });
  const { name, kind, mentions, spellings } = found.name;
  const storylines = found.storylines.map(({ storyline, name, mentions }) =>
    element("li", { "data-key": storyline }, title(to({ storyline }), name), facts(counted(mentions, "mention"))),
  );
  const alike = (other) =>
    facts(
      link(to({ name: other.name }), own(other.name)),
      counted(other.mentions, "mention"),
      editing && button("Merge into this one", () => save({ command: "merge", kind: "name", ids: [other.name], into: name })),
    );
  const tools = [
    link(to({ search: found.query, by: "mentions" }), "Every mention"),
    editing && [watchThisButton(overview, found.query, name), editButtons("name", { id: name, name, muted: found.muted })],
  ];
  return card(
    "mentions",
    name,
    tools,
    facts(kind, counted(mentions, "mention"), spellings.join(", "), found.muted && "muted"),
    overTime(found, asked),
    found.alike.length > 0 && [element("h3", {}, "Perhaps the same"), found.alike.map(alike)],
    found.named_with.length > 0 && [element("h3", {}, "Named with"), nameChips(found.named_with)],
    storylines.length > 0 && [element("h3", {}, "Storylines"), element("ol.list", {}, storylines)],
  );
}
