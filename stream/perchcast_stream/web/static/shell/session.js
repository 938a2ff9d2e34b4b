// Signing in, to read or to edit, and signing out.

import { ask, Refusal, storedToken, TOKEN_KEY } from "./api.js";
import { dialog } from "../parts/dialog.js";
import { alert, button, card, element, note } from "../parts/elements.js";
import { patch } from "./patch.js";

const REFUSED = "That token was refused.";

const tokenField = (label) =>
  element("input", {
    name: "token",
    type: "password",
    "aria-label": label,
    autocomplete: "current-password",
    pattern: "[ -~]+", // a header can carry nothing else
    required: true,
    "data-focus": true,
  });

function setToken(token) {
  if (token === null) localStorage.removeItem(TOKEN_KEY);
  else localStorage.setItem(TOKEN_KEY, token);
  dispatchEvent(new StorageEvent("storage", { key: TOKEN_KEY })); // the browser tells only the other tabs
}

/** The link that Perchcast prints holds the token. It signs in, and leaves no trace in the history. */
export function signInFromLink() {
  const place = new URLSearchParams(location.hash.slice(1));
  if (!place.has("token")) return;
  localStorage.setItem(TOKEN_KEY, place.get("token"));
  place.delete("token");
  history.replaceState(history.state, "", `#${place}`);
}

export function onSessionChange(listener) {
  addEventListener("storage", ({ key }) => [TOKEN_KEY, null].includes(key) && listener());
}

export function tokenView() {
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(event.target.elements.token.value.trim());
  };
  return card(
    "token",
    "This page needs a token",
    null,
    note("Open the link that Perchcast printed at its start, or enter the token from the file “token” in the state's folder."),
    note("If Perchcast was started with PERCHCAST_HTTP_TOKEN or --http-token-file, it is that one."),
    element("form", { onsubmit }, tokenField("Token"), element("button.primary", {}, "Open")),
    storedToken() !== null && alert(REFUSED),
  );
}

/** `edits` is "off", "locked" or "allowed", and undefined while the page cannot be read. */
export function showSession(edits) {
  const buttons = [
    edits === "locked" && button("Sign in to edit", askForEditToken),
    storedToken() !== null && button("Sign out", () => setToken(null)),
  ];
  patch(document.getElementById("session"), buttons.filter(Boolean));
}

/** The token is tried first, so that a wrong one does not take the place of the one for reading. */
function askForEditToken() {
  const about = note("Edits need the token in PERCHCAST_HTTP_EDIT_TOKEN or --http-edit-token-file.");
  dialog("Sign in to edit", "Sign in", [about, tokenField("Edit token")], async (values) => {
    const token = values.token.trim();
    const { edits } = await ask("access", {}, { token }).catch((refusal) => {
      throw refusal.status === 401 ? new Refusal(401, REFUSED) : refusal;
    });
    if (edits !== "allowed") throw new Refusal(403, "That token does not allow edits.");
    setToken(token);
  });
}
