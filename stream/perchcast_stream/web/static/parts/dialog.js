// A form over the page. It stays open, with the reason, until what it asks for has worked.

import { alert, button, element } from "./elements.js";

/** `act` gets the form's values. With `danger`, the focus starts on Cancel, so that a stray Enter does no harm. */
export function dialog(title, action, content, act, { danger = false } = {}) {
  const problem = alert("");
  const confirm = element(danger ? "button.danger" : "button.primary", {}, action);
  const cancel = button("Cancel", () => box.close(), { autofocus: danger });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaDisabled === "true") return;
    [confirm.ariaDisabled, confirm.textContent, problem.textContent] = ["true", "Working…", ""];
    try {
      await act(Object.fromEntries(new FormData(event.target)));
      box.close();
    } catch (refusal) {
      [confirm.ariaDisabled, confirm.textContent, problem.textContent] = ["false", action, refusal.message];
    }
  };
  const actions = element("div.actions", {}, cancel, confirm);
  const form = element("form", { onsubmit }, element("h2", {}, title), content, problem, actions);
  const box = element("dialog", { "aria-label": title, onclose: () => box.remove() }, form);
  document.body.append(box);
  box.showModal();
}

export const field = (label, control) => element("label", {}, label, control);
