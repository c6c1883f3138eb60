// The doubtful joins, one at a time. The address holds the place, so that a reload or Back returns to it.

const givenFor = (question) => standingAnswer(groupsOf(question));
let position;

function answer(relation) {
  const question = data.review[position];
  if (question && (givenFor(question) === relation || take(answerStep(groupsOf(question), relation)))) move(1);
}

function move(step) {
  history.replaceState(null, "", address("review", Math.min(Math.max(position + step, 0), data.review.length) + 1));
  route();
}

const REVIEW_KEYS = {
  s: () => answer("same"),
  d: () => answer("different"),
  u: () => move(1),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  e: download,
};

function reviewView(at) {
  const { length } = data.review;
  if (!length) return empty("No pair is in doubt.");
  position = /^[1-9]\d*$/.test(at)
    ? Math.min(at - 1, length)
    : (position ??
      Math.max(
        0,
        data.review.findIndex((one) => !givenFor(one)),
      ));
  if (at !== String(position + 1)) history.replaceState(null, "", (place.address = address("review", position + 1)));
  const question = data.review[position],
    groups = question && groupsOf(question);
  return el(
    ".stack.narrow.review",
    el(
      "section.card",
      el("h2", question ? `Pair ${position + 1} of ${length}` : "That was the last pair"),
      progress(),
      question && standing(groups),
    ),
    question && groupCards(question, (one) => strayButton(groups, one)),
    el(
      ".actions",
      keyButton("Back", "←", () => move(-1), { disabled: !position }),
      question && answerButtons(question),
    ),
    question &&
      card(`The run has them ${isMade(question) ? "together" : "apart"}`, verdict(question), evidence(question)),
    el("p.footer", "Download the answers, and apply them with ", command("--constraints FILE")),
  );
}

function progress() {
  const done = data.review.filter(givenFor).length;
  return [
    el(
      "p.note",
      `${number(done)} answered. Are these two groups one entity? The answer holds for all the mentions in them.`,
    ),
    el(".progress", sized(el(".fill"), { width: done / data.review.length })),
  ];
}

// What the reader has said of this pair, or has done to it elsewhere.
function standing(groups) {
  const step = intent.steps.get(answerKey(groups)),
    isTogether = intent.grouping.together(groups[0].core, groups[1].core);
  if (step)
    return el(
      "p.spread.standing",
      el("span.text", stepText(step)),
      el("button.edit", { onclick: () => record(step.key, null) }, "Take back"),
    );
  return (
    isTogether !== (groups[0].entity === groups[1].entity) &&
    el("p.standing", `Your other steps have already put them ${isTogether ? "together" : "apart"}.`)
  );
}

// A mention that stands in the wrong one of the two groups goes to the other. The mark is part of the pair's step.
function strayButton(groups, { id }) {
  const step = intent.steps.get(answerKey(groups)) ?? answerStep(groups, null),
    isMarked = step.strays.includes(id);
  const strays = isMarked ? step.strays.filter((other) => other !== id) : [...step.strays, id];
  const onclick = () => (strays.length || step.relation ? take({ ...step, strays }) : record(step.key, null));
  return el("button.edit", { id: `stray ${id}`, ariaPressed: String(isMarked), onclick }, "Belongs in the other group");
}

function keyButton(label, key, onclick, properties = {}) {
  return el("button.action", { id: `key ${key}`, onclick, ...properties }, label, el("kbd", key));
}

function answerButtons(question) {
  const button = (label, key, relation) =>
    keyButton(label, key, () => answer(relation), { ariaPressed: String(givenFor(question) === relation) });
  return [
    button("Same", "S", "same"),
    button("Different", "D", "different"),
    keyButton(givenFor(question) ? "Next" : "Unsure", "U", () => move(1)),
  ];
}
