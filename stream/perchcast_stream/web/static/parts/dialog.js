// A form over the page. It stays open, with the reason, until what it asks for has worked.

import { alert, button, element } from "./elements.js";
import { say } from "../shell/status.js";

/** `act` gets the form's values. With `danger`, the focus starts on Cancel, so that a stray Enter does no harm. */
export function dialog(title, action, content, act, { danger = false } = {}) {
  const problem = alert("");
  const confirm = element(danger ? "button.danger" : "button.primary", {}, action);
  const cancel = button("Cancel", () => box.close(), { autofocus: danger });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaDisabled === "true") return;
    [confirm.ariaDisabled, confirm.textContent, problem.textContent] = ["true", "Working…", ""];
    cancel.disabled = true; // what has been sent cannot be called back
    try {
      await act(Object.fromEntries(new FormData(event.target)));
      box.close();
    } catch (refusal) {
      [confirm.ariaDisabled, confirm.textContent, problem.textContent] = ["false", action, refusal.message];
      cancel.disabled = false;
      if (!box.isConnected) say(refusal.message, { kept: true });
    }
  };
  const actions = element("div.actions", {}, cancel, confirm);
  const form = element("form", { onsubmit }, element("h2", {}, title), content, problem, actions);
  const onkeydown = (event) => {
    if (event.key === "Escape" && cancel.disabled) event.preventDefault();
  };
  const box = element("dialog", { "aria-label": title, onkeydown, onclose: () => box.remove() }, form);
  document.body.append(box);
  box.showModal();
}

export const field = (label, control) => element("label", {}, label, control);
