// Mentions as every view shows them.

const DOUBTFUL = 0.5,
  SURE = 0.8,
  REACH = 130,
  LONG_CELL = 160;

function mentionLink(id) {
  const one = mentionById.get(id);
  return [one && [entityLink(entityNow(one), nameOf(one)), ownHint(one), " "], el("code", id)];
}

// What tells one mention from the other entities of its name.
const ownHint = (one) => hint({ ...alone(one), name: nameOf(one), id: entityNow(one).id });

const goldLink = (label) => el("a.truth", { href: address("gold", label), title: "True entity" }, label);
const movedTag = (one) => intent.grouping.moved.has(one) && entityNow(one).sources && el("span.tag", "moved");

function confidencePill(confidence) {
  const tone = confidence < DOUBTFUL ? "bad" : confidence < SURE ? "doubt" : "good";
  return el(`span.pill.${tone}`, { title: "Confidence" }, confidence.toFixed(2));
}

// A row that has a link shows that link's confidence where the link is listed, and none of its own.
const ownConfidence = (one) => !one.entity.links && !entityNow(one).sources && confidencePill(one.confidence);

// The short form, with a button that shows the whole.
function abridged(short, whole) {
  const node = el("span", short, " ", el("button.whole", { onclick: () => redraw(node, whole()) }, "more"));
  return node;
}

function cellText(text, decorate = breakable) {
  return text.length > LONG_CELL ? abridged(decorate(opening(text, REACH)), () => decorate(text)) : decorate(text);
}

// An email address may break before its domain.
const breakable = (text) => text.split(/(?=@)/).map((part, at) => [at > 0 && el("wbr"), part]);

function passage(one, decorate = (text) => text) {
  const { before, at, after } = one;
  const parts = (reach) =>
    at
      ? [decorate(closing(before, reach)), el("mark", at), decorate(opening(after, reach))]
      : [el("mark", nameOf(one)), " ", decorate(opening(before, 2 * reach))];
  const isLong = at ? Math.max(before.length, after.length) > LONG_CELL : before.length > 2 * LONG_CELL;
  return el("p.passage", { dir: "auto" }, isLong ? abridged(parts(REACH), () => parts(Infinity)) : parts(Infinity));
}

function mentionText(one, decorate, action = null) {
  const cells = one.cells.map(
    (cell, at) => cell && el("span", el("i", `${data.columns[at][0]} `), cellText(cell, decorate)),
  );
  const truth = one.truth && el("span", el("i", "gold "), goldLink(one.truth));
  return el(
    ".text",
    passage(one, decorate),
    el("p.meta", one.side && el("b", one.side), el("code", one.id), cells, truth, movedTag(one), action),
  );
}

// Records as a table, and other mentions each in its text. `action` makes a button for a mention, in place of its box.
function mentionList(key, mentions, { decorate, action, length, agreement } = {}) {
  if (data.records) return recordTable(key, mentions, agreement ?? agreementWithin(mentions), { action, length });
  return paged(
    key,
    "ul.mentions",
    mentions,
    (one) => el("li", !action && selectBox(one), mentionText(one, decorate, action?.(one)), ownConfidence(one)),
    length,
  );
}
