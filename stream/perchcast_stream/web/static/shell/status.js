// The line at the foot of the window, which says what is going on or what went wrong.

const line = document.getElementById("status");
const BRIEF_MS = 5000;
let timer = null;

/** A brief message goes by itself. A `minor` one does not take its place. */
export function say(text, { briefly = false, minor = false } = {}) {
  if (minor && timer !== null) return;
  clearTimeout(timer);
  line.textContent = text;
  timer = briefly ? setTimeout(say, BRIEF_MS, "") : null;
}

/** Take back this message, but no later one. */
export function unsay(text) {
  if (line.textContent === text) say("");
}
