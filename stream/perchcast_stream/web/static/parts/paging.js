// Long lists come a page at a time, and say how long they are.

import { menu } from "./controls.js";
import { element, link } from "./elements.js";
import { changed, here } from "../shell/place.js";
import { number } from "./wording.js";

export const PAGE = 20;

export const page = () => ({ offset: Math.max(0, parseInt(here().offset, 10) || 0), limit: PAGE });

export const orderMenu = () =>
  menu("order", "Order", [
    ["", "latest first"],
    ["oldest", "earliest first"],
  ]);

export function pager(total) {
  const { offset } = page();
  if (!offset && total <= PAGE) return null;
  const last = Math.min(total, offset + PAGE);
  const previous = Math.max(0, Math.min(offset, total) - PAGE);
  return element(
    "nav.pager",
    { "aria-label": "Pages" },
    offset > 0 && link(changed({ offset: previous || null }), "Previous"),
    element(
      "span.faint",
      {},
      offset < total ? `${number(offset + 1)}–${number(last)} of ${number(total)}` : "The list ends before this page.",
    ),
    last < total && link(changed({ offset: last }), "Next"),
  );
}
