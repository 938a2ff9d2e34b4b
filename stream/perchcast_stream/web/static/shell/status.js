// The line at the foot of the window, which says what is going on or what went wrong.

import { button } from "../parts/elements.js";

const line = document.getElementById("status");
let isKept = false;

/** A `kept` message stays until it is closed, and no `minor` one takes its place. `offer` is a button. */
export function say(text, { kept = false, minor = false, offer = null } = {}) {
  if (minor && isKept) return;
  isKept = kept;
  const close = kept && button("×", () => say(""), { "aria-label": "Close" });
  line.replaceChildren(...[text, offer, close].filter(Boolean));
}

/** Take back this message, but no later one. */
export function unsay(text) {
  if (line.textContent === text) say("");
}
