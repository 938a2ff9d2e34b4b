// The buttons that change something. Views show them only to someone who holds the edit token.

import { ask, Refusal, send } from "../shell/api.js";
import { dialog, field } from "./dialog.js";
import { chooser } from "./choosing.js";
import { button, element, note, options, own } from "./elements.js";
import { filters, go, isFiltered, to } from "../shell/place.js";
import { say } from "../shell/status.js";

import { duration } from "./wording.js";

const input = (name, value, more = {}) => element("input", { name, value, dir: "auto", autocomplete: "off", ...more });

let isWorking = false;

/** Apply commands in order, and offer to undo the first. The page stays, unless what it showed is gone: `link`. */
export async function apply(commands, link = null) {
  if (isWorking) throw new Refusal(409, "Another edit is still on its way.");
  const answers = [];
  isWorking = true;
  try {
    for (const command of commands) answers.push(await send(command));
  } finally {
    isWorking = false;
  }
  dispatchEvent(new CustomEvent("edited"));
  if (link) go(link, { replace: true });
  const offer = answers[0].edit !== null && undoButton(answers[0].edit);
  say(`Done: ${answers.map(({ message }) => message).join("; ")}.`, { kept: true, offer });
}

/** Apply one command with no dialog. */
export async function save(command) {
  if (isWorking) return;
  say("Working…");
  await apply([command]).catch(({ message }) => say(message, { kept: true }));
}

export const undoButton = (edit) => button("Undo", () => save({ command: "undo", edit }));

export const muteButton = (kind, id, muted) =>
  button(muted ? "Unmute" : "Mute", () => save({ command: muted ? "unmute" : "mute", kind, ids: [id] }));

export const markButton = (kind, id, routine) =>
  button(routine ? "Mark as news" : "Mark as routine", () =>
    save({ command: "mark", kind, ids: [id], mark: routine ? "news" : "routine" }),
  );

/** Rename, merge and mute, for a topic, a story, a storyline or a name. */
export function editButtons(kind, subject) {
  return [
    button("Rename", () => rename(kind, subject)),
    button("Merge", () => merge(kind, subject)),
    muteButton(kind, subject.id, subject.muted),
  ];
}

/** Only a user's own name is filled in. A transcript's sentence must go when that is erased. */
function rename(kind, { id, name, named }) {
  const content = [
    field("Name", input("name", named ? name : "", { placeholder: name })),
    note(`Leave it empty to give the ${kind} its own name back.`),
  ];
  dialog(`Rename “${name || id}”`, "Rename", content, ({ name }) =>
    apply([{ command: "rename", kind, id, name: name.trim() }]),
  );
}

const outcome = (airtime) => (target) => [
  "The result: “",
  own(target.name),
  "”",
  airtime !== undefined && !isFiltered() && `, with ${duration(target.airtime + airtime)} of airtime`,
  ". You can undo it.",
];

function chosen({ into }) {
  if (into === undefined) throw new Refusal(400, "Choose one from the list.");
  return JSON.parse(into);
}

function merge(kind, { id, name, airtime }) {
  const content = [
    element("p", {}, "“", own(name), `” becomes part of another ${kind}.`),
    chooser(kind, { except: id, result: outcome(airtime) }),
  ];
  dialog(`Merge “${name || id}”`, "Merge", content, (values) =>
    apply([{ command: "merge", kind, ids: [id], into: chosen(values) }], kind === "topic" && to({ topic: chosen(values) })),
  );
}

/** It moves a story or a segment, the `kind`, to a story or a storyline. */
export function moveButton(kind, id, airtime, target) {
  const content = () => chooser(target, { orNew: true, result: outcome(airtime) });
  const move = (values) => apply([{ command: "move", kind, ids: [id], to: target, into: chosen(values) }]);
  return button(`Move to a ${target}`, () => dialog(`Move this ${kind}`, "Move", content(), move));
}

/** The watch keeps the source and the language that the page is filtered by. */
export function watchThisButton(overview, query, name = "") {
  const { source, language, query: within, topic, category } = filters(overview);
  const kept = Object.entries({ source, language }).filter(([, value]) => value);
  const conditions = [within && `(${within})`, ...kept.map(([field, value]) => `${field}:"${value}"`)].filter(Boolean);
  const whole = conditions.length ? [`(${query})`, ...conditions].join(" AND ") : query;
  const warning = (topic || category) && "A watch cannot keep a topic or a category, so it finds mentions in all.";
  return watchButton("Watch this", { query: whole }, { suggested: name, warning });
}

export function deleteButton(id, title) {
  const warning = () =>
    element("p", {}, "This erases “", own(title ?? id), "” from search, stories and topics. It cannot be undone.");
  const erase = () => apply([{ command: "delete", ids: [id] }], to({ view: "broadcasts" }));
  return button("Delete", () => dialog("Delete this transcript?", "Delete", warning(), erase, { danger: true }));
}

/** With a `name`, it changes that watch. Otherwise it adds one, and takes no name that is in use. */
export function watchButton(text, { name = "", query = "", by = "query" } = {}, { suggested = "", warning } = {}) {
  const kinds = [
    ["query", "every mention of a query"],
    ["meaning", "passages on a subject in plain words"],
  ];
  const content = () => [
    field("Name", input("name", name || suggested, { required: true, readonly: Boolean(name) })),
    field("Finds", element("select", { name: "by" }, options(kinds, by))),
    field("Query or subject", input("query", query, { required: true, autofocus: Boolean(name) })),
    note('A query has words, "a phrase", prefix*, name~ (also as misheard), OR, AND, NOT, NEAR/5 and brackets.'),
    warning && note(warning),
  ];
  const add = async (values) => {
    const chosen = values.name.trim();
    if (!name && (await ask("watches")).some((watch) => watch.name === chosen)) {
      throw new Refusal(400, "A watch has that name already. Choose another, or open that watch to change it.");
    }
    await apply([{ command: "add_watch", ...values, name: chosen }]);
  };
  return button(text, () => dialog(name ? "Change the watch" : "Add a watch", "Save", content(), add));
}

export function removeWatchButton(name) {
  const warning = () => element("p", {}, "Mentions of “", own(name), "” will no longer be published.");
  const remove = () => apply([{ command: "remove_watch", name }], to({ view: "watches" }));
  return button("Remove", () => dialog("Remove this watch?", "Remove", warning(), remove, { danger: true }));
}

export function categoriesButton({ categories }) {
  const lines = categories.map(({ name, description }) => (description ? `${name}: ${description}` : name));
  const content = () => [
    field(
      "One on each line: name, or name: description",
      element("textarea", { name: "lines", rows: 10, dir: "auto" }, lines.join("\n")),
    ),
    note("The stored transcripts follow the new list too, in the background."),
  ];
  const set = (values) => {
    const categories = values.lines.trim() ? values.lines.split(/\r?\n/) : [];
    return apply([{ command: "set_categories", categories }]);
  };
  return button("Edit categories", () => dialog("Categories", "Save", content(), set));
}
