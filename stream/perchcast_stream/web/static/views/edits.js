// What editors have done, with Undo, and what they have muted.

import { ask } from "../shell/api.js";
import { muteButton, undoButton } from "../parts/edits.js";
import { card, element, facts, link, note, own } from "../parts/elements.js";
import { page, pager } from "../parts/paging.js";
import { to } from "../shell/place.js";
import { moment } from "../parts/wording.js";

const row = (key, content, action) => element("li", { "data-key": key }, element("div", {}, content), action);

const list = (rows, nothing) => (rows.length ? element("ol.list.actionable", {}, rows) : note(nothing));

/** Each number follows the kind of thing that it names, as in "merged storyline 7, 8 into 9". */
function withLinks(message, titles) {
  if (/['"]/.test(message)) return own(message);
  let kind = null;
  return message.split(/\b(topic|storyline|story|segment|for|\d+)\b/).map((part) => {
    if (/^(topic|storyline|story|segment|for)$/.test(part)) kind = part;
    const title = /^\d+$/.test(part) && titles[kind]?.[part];
    return title ? link(to({ [kind]: part }), "“", own(title), "”") : part;
  });
}

export async function editsView({ editing }) {
  const [{ edits, muted, titles }, { offset, limit }] = [await ask("edits"), page()];
  const done = edits
    .toReversed()
    .slice(offset, offset + limit)
    .map(({ edit, time, message, undone, final }) =>
      row(
        edit,
        [withLinks(message, titles), facts(`Edit ${edit}`, moment(time), undone && "undone", final && "final")],
        editing && !undone && !final && undoButton(edit),
      ),
    );
  const hidden = muted.map(({ kind, id, name }) =>
    row(`${kind} ${id}`, [link(to({ [kind]: id }), own(name)), facts(kind)], editing && muteButton(kind, id, true)),
  );
  return element(
    "div.stack",
    { "aria-label": "Edits" },
    card("edits", "Edits", null, list(done, "No edits yet."), pager(edits.length)),
    card("muted", "Muted", null, list(hidden, "Nothing is muted.")),
  );
}
