// The buttons that change something. Views show them only to someone who holds the edit token.

import { ask, Refusal, send } from "../shell/api.js";
import { dialog, field } from "./dialog.js";
import { button, element, note, options, own } from "./elements.js";
import { go, to } from "../shell/place.js";
import { say } from "../shell/status.js";

const MERGE_CHOICES = 300; // stories of each order, newest and longest; any other can be given by its id

const input = (name, value, more = {}) => element("input", { name, value, dir: "auto", autocomplete: "off", ...more });

/** Apply commands in order, and then show the result: at `link`, or else here. */
async function apply(commands, link = null) {
  const answers = [];
  for (const command of commands) answers.push((await send(command)).message);
  dispatchEvent(new CustomEvent("edited"));
  if (link) go(link, { replace: true });
  say(`Done: ${answers.join("; ")}.`, { briefly: true });
}

/** Apply one command with no dialog. */
export const save = (command) => apply([command]).catch(({ message }) => say(message));

/** Rename, merge and mute, for a topic or a story. */
export function editButtons(kind, id, name, muted, overview) {
  const mute = { command: muted ? "unmute" : "mute", kind, ids: [id] };
  return [
    button("Rename", () => rename(kind, id, name)),
    button("Merge", () => merge(kind, id, name, overview).catch(({ message }) => say(message))),
    button(muted ? "Unmute" : "Mute", () => save(mute)),
  ];
}

function rename(kind, id, name) {
  const content = [field("Name", input("name", name)), note(`Leave it empty to give the ${kind} its own name back.`)];
  dialog(`Rename ${kind} ${id}`, "Rename", content, ({ name }) =>
    apply([{ command: "rename", kind, id, name: name.trim() }]),
  );
}

async function merge(kind, id, name, overview) {
  const others = (await mergeChoices(kind, overview)).filter(([other]) => other !== id);
  const content = [
    element("p", {}, "“", own(name), `” becomes part of another ${kind}, with its airtime. This cannot be undone.`),
    field(
      `Into which ${kind}?`,
      input("into", "", { list: "merge-choices", required: true, placeholder: "Its words, or its id" }),
    ),
    element(
      "datalist",
      { id: "merge-choices" },
      others.map(([other, text]) => element("option", { value: `${other}: ${text}` })),
    ),
  ];
  dialog(`Merge ${kind} ${id}`, "Merge", content, (values) => {
    const [, digits] = values.into.match(/^\s*(\d+)\s*(:|$)/) ?? [];
    if (!digits) throw new Refusal(400, `Pick a ${kind} from the list, or give its id.`);
    return apply([{ command: "merge", kind, ids: [id], into: Number(digits) }], to({ [kind]: Number(digits) }));
  });
}

async function mergeChoices(kind, overview) {
  if (kind === "topic") return overview.topics.map(({ topic, label }) => [topic, label]);
  const lists = await Promise.all(["newest", "airtime"].map((sort) => ask("ranking", { sort, limit: MERGE_CHOICES })));
  return [...new Map(lists.flatMap(({ stories }) => stories).map(({ story, headline }) => [story, headline]))];
}

export function deleteButton(id) {
  const warning = () =>
    element("p", {}, "This erases “", own(id), "” from search, stories and topics. It cannot be undone.");
  const erase = () => apply([{ command: "delete", ids: [id] }], to({ view: "broadcasts" }));
  return button("Delete", () => dialog("Delete this transcript?", "Delete", warning(), erase, { danger: true }));
}

/** With a `name`, it changes that watch. Otherwise it adds one, and takes no name that is in use. */
export function watchButton(text, { name = "", query = "", by = "query" } = {}) {
  const kinds = [
    ["query", "every mention of a query"],
    ["meaning", "passages on a subject in plain words"],
  ];
  const content = () => [
    field("Name", input("name", name, { required: true, readonly: Boolean(name) })),
    field("Finds", element("select", { name: "by" }, options(kinds, by))),
    field("Query or subject", input("query", query, { required: true, autofocus: Boolean(name) })),
    note('A query has words, "a phrase", prefix*, name~ (also as misheard), OR, AND, NOT, NEAR/5 and brackets.'),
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
    element(
      "label.check",
      {},
      element("input", { type: "checkbox", name: "history" }),
      "Also assign the stored transcripts anew",
    ),
    note("Without that, the list applies only to transcripts that arrive from now on."),
  ];
  const set = (values) => {
    const categories = values.lines.trim() ? values.lines.split(/\r?\n/) : [];
    return apply([{ command: "set_categories", categories }, ...(values.history ? [{ command: "reassign" }] : [])]);
  };
  return button("Edit categories", () => dialog("Categories", "Save", content(), set));
}
