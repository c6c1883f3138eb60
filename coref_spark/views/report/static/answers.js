// The reader's answers and corrections. Each is stored under a key of its own, so that two tabs add to each other.

const STORE = `coref-spark answer ${data.overview.digest} `;
const unsaved = new Map();
let answers = readAnswers();

// A browser may deny storage to a local file, or have no room. Those answers last until the page is closed.
function readAnswers() {
  try {
    const stored = Object.keys(localStorage).filter((key) => key.startsWith(STORE));
    return new Map([...stored.map((key) => [key.slice(STORE.length), JSON.parse(localStorage.getItem(key))]), ...unsaved]);
  } catch {
    return new Map(unsaved);
  }
}

// Without an answer, the one under this key is taken back.
function record(key, answer) {
  unsaved.delete(key);
  try {
    localStorage.removeItem(STORE + key);
    if (answer) localStorage.setItem(STORE + key, JSON.stringify(answer));
  } catch {
    if (answer) unsaved.set(key, answer);
  }
  showAnswers();
}

function showAnswers() {
  answers = readAnswers();
  for (const button of document.querySelectorAll("button[data-answer]")) showChoice(button);
  redraw(document.getElementById("tray"), tray());
  for (const node of document.querySelectorAll(".live")) redraw(node, node.draw());
}

// A part of a view that is drawn again whenever the answers change.
const live = (draw) => el(".live", { draw }, draw());

// A group has `mentions`, the `core` that stands for them, and a `size`, which is greater if the page holds a sample.
function groupOf(mentions, core, size) {
  return { mentions, core, size, entity: core.entity };
}

const wholeEntity = (entity) => groupOf(entity.mentions, coreOf(entity), entity.size);
const answerKey = (groups) => JSON.stringify(groups.map(({ core, size }) => [core.id, size]).sort());

function answerAbout(groups, relation) {
  const [left, right] = groups.map(({ mentions, core }) => [core, ...mentions.filter((one) => one !== core)].map((one) => one.id));
  return relation && { key: answerKey(groups), relation, left, right, time: Date.now() };
}

// Pressed while the answer stands. Pressing it again takes the answer back.
function choice(selector, label, groups, relation, key = answerKey(groups())) {
  const button = el(selector, label);
  Object.assign(button.dataset, { answer: key, relation });
  button.onclick = () => record(key, answers.get(key)?.relation === relation ? null : { ...answerAbout(groups(), relation), key });
  return showChoice(button);
}

function showChoice(button) {
  button.setAttribute("aria-pressed", answers.get(button.dataset.answer)?.relation === button.dataset.relation);
  return button;
}

// Sets some of an entity's mentions against the rest of it.
function partButton(label, part) {
  function groups() {
    const { mentions, size } = part.entity, taken = new Set(part.mentions), rest = mentions.filter((one) => !taken.has(one));
    return [part, groupOf(rest, taken.has(coreOf(part.entity)) ? rest[0] : coreOf(part.entity), size - part.size)];
  }
  return part.mentions.length < part.entity.mentions.length && choice("button.edit", label, groups, "different", answerKey([part]));
}

const takeOutButton = (one) => partButton("Take this mention out", groupOf([one], one, 1));
const mergeButton = (entity, other) => other.mentions && choice("button.edit", "Merge", () => [entity, other].map(wholeEntity), "same");

function download() {
  const { rows } = constraintsOf(readAnswers().values());
  if (!rows.length) return;
  const [name, lines] = constraintsFile(rows);
  el("a", { download: name, href: URL.createObjectURL(new Blob([`${lines.join("\n")}\n`])) }).click();
}

function tray() {
  if (!answers.size) return [];
  const { contradicting } = constraintsOf(answers.values());
  return el(".bar",
    el("p", { role: "status" },
      el("a", { href: "#answers" }, counted(answers.size, "answer")),
      contradicting.length > 0 && el("span.warning", ` · ${counted(contradicting.length, "contradicts", "contradict")} the others`),
      unsaved.size > 0 && el("span.warning", " · This browser does not keep them. Download before you leave."),
    ),
    el("button.action", { id: "download", onclick: download }, "Download constraints"),
  );
}

function answersView() {
  return el(".stack.review", live(() => {
    const { rows, contradicting, withdrawn } = constraintsOf(answers.values());
    const side = (ids) => [mentionLink(ids[0]), ids.length > 1 && ` and ${number(ids.length - 1)} more`];
    const item = (answer) => el("li.spread",
      el("span.text", side(answer.left), el("b", answer.relation === "same" ? " = " : " ≠ "), side(answer.right),
        contradicting.includes(answer) && el("p.warning", "This contradicts other answers, and is left out of the download.")),
      el("button.edit", { onclick: () => record(answer.key, null) }, "Take back"),
    );
    const note = `They make ${counted(rows.length - withdrawn, "constraint")}${withdrawn ? `, and withdraw ${number(withdrawn)} in force` : ""}.`;
    const command = `coref-spark update RUN --constraints ${constraintsFile(rows)[0]} --out NEW_RUN`;
    return card("Your answers", answers.size > 0 && [note, " Apply them with ", el("code", command)],
      answers.size ? paged("ul.lines", [...answers.values()].sort((a, b) => b.time - a.time), item) : empty("There are none yet."));
  }));
}

window.addEventListener("storage", showAnswers);
window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
