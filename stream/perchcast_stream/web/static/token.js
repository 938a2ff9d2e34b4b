// The form that asks for the token.

import { hasToken, setToken } from "./api.js";
import { card, element, note } from "./elements.js";

export function tokenView(then) {
  const field = element("input", {
    type: "password",
    "aria-label": "Token",
    autocomplete: "current-password",
    pattern: "[ -~]+", // a header can carry nothing else
    required: true,
    "data-focus": true,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(field.value.trim());
    then();
  };
  return card(
    "token",
    "This page needs a token",
    null,
    note("It is the one that Perchcast was started with, in PERCHCAST_HTTP_TOKEN or --http-token-file."),
    element("form", { onsubmit }, field, element("button.primary", {}, "Open")),
    hasToken() && element("p.error", { role: "alert" }, "That token was refused."),
  );
}
