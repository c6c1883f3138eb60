const pairKey = (question) => JSON.stringify(question.sides.map((side) => mention(side.mention).id));
const STORE = `coref-spark answers ${location.pathname} ${data.review.length && pairKey(data.review[0])}`;
const answers = storedAnswers();
let position = Math.max(0, data.review.findIndex((question) => !answers[pairKey(question)]));

// A browser may deny storage to a local file. Answers then last until the page is closed.
function storedAnswers() {
  try {
    return JSON.parse(localStorage.getItem(STORE)) ?? {};
  } catch {
    return {};
  }
}

function answer(relation) {
  if (position >= data.review.length) return;
  const key = pairKey(data.review[position]);
  if (relation) answers[key] = relation;
  else delete answers[key];
  try {
    localStorage.setItem(STORE, JSON.stringify(answers));
  } catch {
    window.onbeforeunload = (event) => event.preventDefault();
  }
  move(1);
}

function move(step) {
  position = Math.min(Math.max(position + step, 0), data.review.length);
  route();
}

function answered() {
  return data.review.filter((question) => answers[pairKey(question)])
    .map((question) => [...JSON.parse(pairKey(question)), answers[pairKey(question)]]);
}

// An id must stay exact, so one that a spreadsheet would run as a formula cannot go into a CSV file.
function constraintsFile() {
  const rows = answered();
  if (rows.some((row) => row.some((cell) => /^\s*[=+\-@]|[\t\r\n]/.test(cell)))) {
    return ["constraints.jsonl", rows.map(([left, right, relation]) => JSON.stringify({ left, right, relation }))];
  }
  return ["constraints.csv", ["left,right,relation", ...rows.map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(","))]];
}

function download() {
  if (!answered().length) return;
  const [name, lines] = constraintsFile();
  el("a", { download: name, href: URL.createObjectURL(new Blob([`${lines.join("\n")}\n`])) }).click();
}

const REVIEW_KEYS = {
  s: () => answer("same"),
  d: () => answer("different"),
  u: () => answer(null),
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  e: download,
};

function reviewView() {
  if (!data.review.length) return empty("No pair is in doubt.");
  const done = answered().length, question = data.review[position];
  const title = question ? `Pair ${position + 1} of ${data.review.length}` : "That was the last pair";
  return el(".stack.review",
    el("section.card",
      el(".spread",
        el("div", el("h2", title), el("p.note", { role: "status" }, `${number(done)} answered. Close calls that move many mentions come first.`)),
        keyButton("Download constraints", "E", download, { disabled: !done }),
      ),
      el(".progress", sized(el(".fill"), { width: done / data.review.length })),
    ),
    question ? questionCards(question) : el(".actions", keyButton("Back", "←", () => move(-1))),
    el("p.footer", "Apply the answers with ", el("code", `coref-spark update RUN --constraints ${constraintsFile()[0]} --out NEW_RUN`)),
  );
}

function keyButton(label, key, onclick, properties = {}) {
  return el("button.action", { onclick, ...properties }, label, el("kbd", key));
}

function questionCards(question) {
  const given = answers[pairKey(question)], pair = question.sides.map((side) => mention(side.mention));
  const choice = (label, key, relation) => keyButton(label, key, () => answer(relation), { ariaPressed: String(given === relation) });
  const score = signed(sum(question.shares.map(([, share]) => share)));
  return [
    el(".grid", question.sides.map((side, at) => sideCard(side, pair[at], pair[1 - at]))),
    el(".actions",
      keyButton("Back", "←", () => move(-1), { disabled: !position }),
      choice("Same", "S", "same"),
      choice("Different", "D", "different"),
      keyButton("Unsure", "U", () => answer(null)),
    ),
    card(`The run has them ${question.together ? "together" : "apart"}`, `Joining the two groups scores ${score}, in these shares.`, balance(question.shares)),
  ];
}

function sideCard(side, own, other) {
  const words = (text) => text.split(/([\p{L}\p{N}]+)/u);
  const theirs = new Set(words([other.before, other.after, ...other.cells].join(" ")).filter((word) => word.length > 4).map(folded));
  const echo = (text) => words(text).map((word, at) => (at % 2 && theirs.has(folded(word)) ? el("u", word) : word));
  const names = side.names.length > 1 ? ` (${side.names.join("; ")})` : "";
  const group = side.size > 1 ? `Typical of ${number(side.size)} mentions${names} in ` : "One mention, in ";
  return el("section.card",
    el("h1", nameOf(own.name)),
    el("p.note", group, entityLink(side.entity)),
    passage(own, echo),
    el("dl.cells", el("dt", "mention_id"), el("dd", el("code", own.id)),
      own.cells.map((cell, at) => cell && [el("dt", data.columns[at]), el("dd", echo(cell))])),
  );
}
