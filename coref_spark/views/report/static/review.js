// The doubtful joins, one at a time. The address holds the place, so that a reload or Back returns to it.

const givenFor = (question) => answers.get(answerKey(groupsOf(question)))?.relation;
let position, strays;

function answer(relation) {
  if (position >= data.review.length) return;
  const groups = groupsOf(data.review[position]);
  const members = (side) => groups.flatMap((group, own) => group.mentions.filter((one) => strays.has(one.id) !== (own === side)));
  const answered = answerAbout(groups.map((group, side) => ({ ...group, mentions: members(side) })), relation);
  record(answerKey(groups), answered && { ...answered, strays: [...strays] });
  move(1);
}

function move(step) {
  history.replaceState(null, "", address("review", Math.min(Math.max(position + step, 0), data.review.length) + 1));
  route();
}

const REVIEW_KEYS = {
  s: () => answer("same"),
  d: () => answer("different"),
  u: () => answer(null),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  e: download,
};

function reviewView(place) {
  const { length } = data.review;
  if (!length) return empty("No pair is in doubt.");
  position = /^[1-9]\d*$/.test(place) ? Math.min(place - 1, length) : position ?? Math.max(0, data.review.findIndex((one) => !givenFor(one)));
  history.replaceState(null, "", address("review", position + 1));
  const question = data.review[position];
  strays = new Set(question && answers.get(answerKey(groupsOf(question)))?.strays);
  return el(".stack.review",
    el("section.card", el("h2", question ? `Pair ${position + 1} of ${length}` : "That was the last pair"), live(progress)),
    question && groupCards(question, strayButton),
    el(".actions", keyButton("Back", "←", () => move(-1), { disabled: !position }), question && answerButtons(question)),
    question && card(`The run has them ${isMade(question) ? "together" : "apart"}`, verdict(question), evidence(question, !data.records)),
    el("p.footer", "Download the answers, and apply them with ", el("code", "coref-spark update RUN --constraints FILE --out NEW_RUN")),
  );
}

function progress() {
  const done = data.review.filter(givenFor).length;
  return [
    el("p.note", `${number(done)} answered. Are these two groups one entity? The answer holds for all the mentions in them.`),
    el(".progress", sized(el(".fill"), { width: done / data.review.length })),
  ];
}

// A mention that stands in the wrong one of the two groups counts with the other when the pair is answered.
function strayButton({ id }) {
  const button = el("button.edit", { ariaPressed: String(strays.has(id)) }, "Belongs in the other group");
  button.onclick = () => {
    if (!strays.delete(id)) strays.add(id);
    button.ariaPressed = String(strays.has(id));
  };
  return button;
}

function keyButton(label, key, onclick, properties = {}) {
  return el("button.action", { id: `key-${label}`, onclick, ...properties }, label, el("kbd", key));
}

function answerButtons(question) {
  function button(label, key, relation) {
    const node = keyButton(label, key, () => answer(relation));
    Object.assign(node.dataset, { answer: answerKey(groupsOf(question)), relation });
    return showChoice(node);
  }
  return [button("Same", "S", "same"), button("Different", "D", "different"), keyButton("Unsure", "U", () => answer(null))];
}
