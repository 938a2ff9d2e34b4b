// Choose the target of an edit by searching, and see the result before it is confirmed.

import { ask } from "../shell/api.js";
import { field } from "./dialog.js";
import { element, facts, note, own } from "./elements.js";
import { counted, dateSpan, duration } from "./wording.js";

const SHOWN = 8;
const TYPING_MS = 200;

const told = (id, name, { airtime, first_seen, last_seen }) => ({
  id,
  name,
  airtime,
  about: [dateSpan(first_seen, last_seen), duration(airtime)],
});

const FINDERS = {
  async storyline(name) {
    const { storylines } = await ask("storylines", { name, limit: SHOWN + 1 });
    return storylines.map((each) => told(each.storyline, each.name, each));
  },
  async story(name) {
    const { stories } = await ask("ranking", { name, limit: 3 * SHOWN, all: Boolean(name) });
    return stories.filter(({ merged_into }) => merged_into === null).map((each) => told(each.story, each.headline, each));
  },
  async topic(text) {
    const { topics } = await ask("overview");
    return topics
      .map(({ topic, label, words }) => ({ id: topic, name: label, about: [words.join(", ")] }))
      .filter(({ id, name, about }) => `${id} ${name} ${about}`.toLowerCase().includes(text.toLowerCase()));
  },
  async name(text) {
    return (await ask("names", { limit: 1000 }))
      .filter(({ spellings }) => spellings.join().toLowerCase().includes(text.toLowerCase()))
      .map(({ name, kind, mentions }) => ({ id: name, name, about: [kind, counted(mentions, "mention")] }));
  },
};

/** The form's value `into` is the chosen id as JSON, which is null for a new one. `result` words the outcome. */
export function chooser(kind, { except, orNew = false, result }) {
  const [list, outcome] = [element("div.choices", { role: "radiogroup" }), element("p.outcome", { role: "status" })];
  let [turn, timer] = [0, null];
  const choice = (target) =>
    element(
      "label.check",
      {},
      element("input", {
        type: "radio",
        name: "into",
        value: JSON.stringify(target.id),
        required: true,
        onchange: () => outcome.replaceChildren(element("span", {}, result(target))),
      }),
      element("div", {}, own(target.name), facts(typeof target.id === "number" && `${kind} ${target.id}`, ...target.about)),
    );
  const find = async (text) => {
    const mine = ++turn;
    const found = await FINDERS[kind](text.trim()).catch((refusal) => refusal);
    if (mine !== turn) return;
    outcome.replaceChildren();
    if (found instanceof Error) return list.replaceChildren(note(found.message));
    const targets = found.filter(({ id }) => id !== except).slice(0, SHOWN);
    if (orNew) targets.push({ id: null, name: `A new ${kind}`, airtime: 0, about: [] });
    list.replaceChildren(...(targets.length ? targets.map(choice) : [note(`No other ${kind} has those words.`)]));
  };
  const oninput = ({ target }) => {
    clearTimeout(timer);
    turn += 1;
    for (const stale of [list, outcome]) stale.replaceChildren(); // or Enter would confirm the choice before
    timer = setTimeout(find, TYPING_MS, target.value);
  };
  find("");
  const search = element("input", { type: "search", placeholder: "Its words, or its id", dir: "auto", oninput });
  return [field(`Into which ${kind}?`, search), list, outcome];
}
