// The tools with which an editor finishes a briefing: another sentence, their own words, dropping and moving.

import { dialog, field } from "./dialog.js";
import { apply, save } from "./edits.js";
import { button, element, note, own } from "./elements.js";

/** An edit replaces the line's earlier one, so it starts from that. */
export function lineTools({ storylines }, index) {
  const { edit, headline, choices } = storylines[index];
  const change = (values) => () => save({ ...edit, ...values });
  const type = () =>
    dialog(
      "Type the line",
      "Save",
      [
        field("Line", element("textarea", { name: "text", rows: 3, maxlength: 500, dir: "auto" }, headline)),
        note("Leave it empty to get the broadcast's own sentence back."),
      ],
      ({ text }) => apply([{ ...edit, text: text.trim().replace(/\s+/g, " ") }]),
    );
  const others = choices
    .filter(({ text }) => text !== headline)
    .map(({ text, sentence }) => element("li", {}, button("Use", change({ sentence, text: "" })), " ", own(text)));
  return element(
    "div.tools.line",
    {},
    others.length > 0 && element("ul.choices", { "aria-label": "Other sentences" }, others),
    button("Type over", type),
    button("Drop", change({ dropped: true })),
    index > 0 && button("Move up", change({ place: index })),
    index < storylines.length - 1 && button("Move down", change({ place: index + 2 })),
  );
}

export const droppedLines = ({ dropped }) =>
  dropped.length > 0 &&
  element(
    "p.tools",
    {},
    dropped.map((edit) => button(`Bring back storyline ${edit.storyline}`, () => save({ ...edit, dropped: false }))),
  );
