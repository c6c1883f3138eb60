// The reader's steps, and the entities as those leave them. Each step is stored under a key of its own, so that two
// tabs add to each other.

const STORE = `coref-spark step ${data.overview.digest} `;
const unsaved = new Map();
// `steps` by key and in order, their `outcomes`, the `grouping`, its `corrected` entities by id, and all `entities`.
let intent;
// Why the step that was last tried was not taken.
let refusal;

// A browser may deny storage to a local file, or have no room. Those steps last until the page is closed.
function readSteps() {
  let stored = [];
  try {
    stored = Object.keys(localStorage)
      .filter((key) => key.startsWith(STORE))
      .map((key) => JSON.parse(localStorage.getItem(key)));
  } catch {
    // the unsaved steps are all that there is
  }
  return new Map([...stored, ...unsaved.values()].sort((a, b) => a.time - b.time).map((step) => [step.key, step]));
}

function readIntent() {
  const steps = readSteps(),
    { grouping, outcomes } = replay(steps.values());
  const corrected = new Map([...grouping.corrected()].map(([id, members]) => [id, correctedEntity(id, members)]));
  const entities = data.entities.flatMap(
    (entity) => corrected.get(entity.id) ?? (corrected.has(entity.core && grouping.of(entity.core)) ? [] : entity),
  );
  entities.unshift(...[...corrected.values()].filter(({ id }) => !byId.has(id)));
  intent = {
    steps,
    outcomes,
    grouping,
    corrected,
    entities,
    namesakes: once(() => groupBy(entities, (entity) => folded(nameOf(entity)))),
  };
}

// A part of a sampled entity is taken to have its share of the mentions that are not shown.
function correctedEntity(id, mentions) {
  const shares = [...tally(mentions.map((one) => one.entity))],
    names = mentions.map((one) => one.name),
    kept = byId.get(id)?.name;
  const size = Math.round(sum(shares.map(([entity, count]) => (entity.size * count) / entity.mentions.length)));
  const isEstimated = shares.some(
    ([entity, count]) => count < entity.mentions.length && entity.mentions.length < entity.size,
  );
  const name = names.includes(kept)
    ? kept
    : commonest(
        names
          .filter(Boolean)
          .sort((a, b) => b.length - a.length)
          .concat(null),
      );
  const aliases = [...new Set(names)].filter((other) => other && other !== name);
  return {
    id,
    name,
    aliases,
    size,
    isEstimated,
    mentions,
    core: mentions.find((one) => one.name === name),
    sources: shares.map(([entity]) => entity),
  };
}

const entityNow = (one) => intent.corrected.get(intent.grouping.of(one)) ?? one.entity;
const sizeOf = (entity) => `${entity.isEstimated ? "about " : ""}${counted(entity.size, "mention")}`;

// Without a step, the one under this key is undone.
function record(key, step) {
  refusal = null;
  unsaved.delete(key);
  try {
    localStorage.removeItem(STORE + key);
    if (step) localStorage.setItem(STORE + key, JSON.stringify(step));
  } catch {
    if (step) unsaved.set(key, step);
  }
  readIntent();
  refresh();
}

// Whether the step was taken. It replaces any other with its key, and comes last unless it has a `time`.
function take(wanted) {
  const others = [...readSteps().values()].filter(({ key }) => key !== wanted.key);
  const step = { ...wanted, time: wanted.time ?? Math.max(Date.now(), (others.at(-1)?.time ?? 0) + 1) };
  const { objection } = attempt(replay(others.filter(({ time }) => time < step.time)).grouping, step);
  if (!objection) record(step.key, step);
  refusal = objection;
  showTray();
  return !objection;
}

function moveStep(mentions, target) {
  const to = target && (target.mentions.find((one) => !mentions.includes(one)) ?? target.core).id;
  return { key: crypto.getRandomValues(new Uint32Array(2)).join("-"), mentions: mentions.map((one) => one.id), to };
}

const answerKey = (groups) => JSON.stringify(groups.map(({ core, size }) => [core.id, size]).sort());

function answerStep(groups, relation) {
  const key = answerKey(groups),
    sides = groups.map(({ mentions, core }) => [core, ...mentions.filter((one) => one !== core)].map((one) => one.id));
  const branches =
    groups[0].entity === groups[1].entity
      ? []
      : groups.filter((group) => group.isBranch).sort((a, b) => a.size - b.size);
  return { key, sides, relation, branch: groups.indexOf(branches[0]), strays: intent.steps.get(key)?.strays ?? [] };
}

// Whether an answer was given, and no later step has overruled it.
function stands(step) {
  if (!step?.relation || intent.outcomes.get(step.key).objection) return false;
  return intent.grouping.together(...step.sides.map(([core]) => mentionById.get(core))) === (step.relation === "same");
}

function standingAnswer(groups) {
  const step = intent.steps.get(answerKey(groups));
  return stands(step) ? step.relation : null;
}

// Pressed while the answer stands. Pressing it again takes the answer back.
function answerButton(label, groups, relation) {
  const key = answerKey(groups),
    isGivenNow = standingAnswer(groups) === relation;
  const onclick = () => (isGivenNow ? record(key, null) : take(answerStep(groups, relation)));
  return el("button.edit", { id: `${relation} ${key}`, ariaPressed: String(isGivenNow), onclick }, label);
}

const intendedRows = () => constraintsOf(intent.grouping, [...intent.steps.values()].filter(stands));

function download() {
  const rows = intendedRows(),
    [name, lines] = constraintsFile(rows);
  if (rows.length) el("a", { download: name, href: URL.createObjectURL(new Blob([`${lines.join("\n")}\n`])) }).click();
}

addEventListener("storage", () => (readIntent(), refresh()));
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
