// Teach a watch by meaning: one passage at a time, with its minutes by channel beside it.

import { ask, send } from "../shell/api.js";
import { dialog, field } from "../parts/dialog.js";
import { alert, button, card, element, facts, link, note, own } from "../parts/elements.js";
import { placeLink, recordingLink } from "../parts/hits.js";
import { minutesCard } from "../parts/minutes.js";
import { patch } from "../shell/patch.js";
import { go, here, to } from "../shell/place.js";
import { counted, duration, moment } from "../parts/wording.js";

const [STORED_TRIES, STORED_MS] = [50, 100]; // a deployment answers a moment before its state shows the edit
const MOST_QUESTIONS = 100;

let keys = {};

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, select, textarea, dialog");
  if (!here().review || isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  keys[event.key.toLowerCase()]?.();
});

/** `subject` has a `query` in plain words, or a `storyline`. */
export function followButton(subject, suggested) {
  const follow = async (values) => {
    const name = values.name.trim();
    if ((await ask("watches")).some((watch) => watch.name === name)) throw new Error("A watch has that name already.");
    const { edit } = await send({ command: "add_watch", name, by: "meaning", ...subject });
    await untilStored(() => ask("questions", { name, limit: 1 }), edit);
    go(to({ review: name }));
  };
  const content = () => [
    field("Name", element("input", { name: "name", value: [...suggested].slice(0, 64).join(""), dir: "auto", required: true })),
    note("This saves a watch, which then asks you where the subject ends. About twenty answers are enough."),
  ];
  return button("Follow this", () => dialog("Follow this", "Follow", content(), follow));
}

async function untilStored(asking, edit) {
  for (let left = STORED_TRIES; ; left--) {
    const found = await asking().catch((refusal) => (left && refusal.status === 404 && edit ? null : Promise.reject(refusal)));
    if (found && (found.last_edit >= edit || !left)) return found;
    await new Promise((resolve) => setTimeout(resolve, STORED_MS));
  }
}

export async function reviewView({ asked, editing }, name) {
  const steps = []; // each question, with its edit unless it was skipped
  const [frame, parameters] = [element("div.review", { "aria-label": `Review ${name}` }), { ...asked, watch: name }];
  let [isWorking, question] = [false, null];

  async function draw(edit = 0, again = null) {
    const skipped = steps.filter((step) => !step.edit).map((step) => step.question.segment);
    const limit = Math.min(MOST_QUESTIONS, skipped.length + 1);
    const found = await untilStored(() => ask("questions", { ...asked, name, limit }), edit);
    question = again ?? found.questions.find(({ segment }) => !skipped.includes(segment));
    const content = [questionCard(name, question, found, editing && actions), minutesCard(await ask("minutes", parameters), parameters)];
    patch(frame.isConnected || !frame.hasChildNodes() ? frame : (document.querySelector("main .review") ?? frame), content);
  }

  const guarded = (act) => async () => {
    if (isWorking) return;
    const shown = document.querySelector("main .review");
    [isWorking, shown.ariaBusy] = [true, "true"];
    await act().catch(({ message }) => shown.firstChild.append(alert(message)));
    [isWorking, shown.ariaBusy] = [false, "false"];
  };
  const step = (verdict) =>
    guarded(async () => {
      if (!question) return;
      const { edit } = verdict ? await send({ command: "answer_watch", name, [verdict]: [question.segment] }) : {};
      steps.push({ question, edit });
      await draw(edit);
    });
  const back = guarded(async () => {
    const last = steps.at(-1);
    if (last?.edit) await send({ command: "undo", edit: last.edit });
    await draw(0, steps.pop()?.question);
  });
  const actions = { y: ["Yes", step("yes")], n: ["No", step("no")], s: ["Skip", step(null)], b: ["Back", back] };
  keys = editing ? Object.fromEntries(Object.entries(actions).map(([key, [, act]]) => [key, act])) : {};
  await draw();
  return frame;
}

function questionCard(name, question, { answers, is_settled }, actions) {
  const progress = facts(counted(answers, "answer"), is_settled && element("b", {}, "More answers would change little."));
  const buttons = actions
    ? Object.entries(actions).map(([key, [text, act]]) => button([text, " ", element("kbd", {}, key.toUpperCase())], act, { "aria-keyshortcuts": key }))
    : note("Answers are edits, so they need the edit token.");
  return card(
    "question",
    ["Is this about “", own(name), "”?"],
    link(to({ watch: name }), "Done"),
    element("div.actions", {}, buttons),
    progress,
    question ? passage(question) : note("There is nothing to ask within these filters."),
  );
}

function passage({ id, time, source, text, seconds, answer, title, url, char_start, char_end }) {
  return [
    answer !== null && note(`You said ${answer ? "yes" : "no"} before, which your other answers speak against.`),
    element("p.passage", { dir: "auto", "aria-live": "polite" }, text),
    facts(source, moment(time), `your answer counts for ${duration(seconds)}`, link(placeLink(id, char_start, char_end), "The whole: ", own(title ?? id)), recordingLink(url)),
  ];
}
