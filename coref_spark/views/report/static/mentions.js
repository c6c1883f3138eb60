// Entities and mentions as every view shows them.

const byId = new Map(data.entities.map((entity) => [entity.id, entity]));
const openEntities = data.entities.filter((entity) => entity.mentions);
for (const entity of openEntities) entity.mentions = entity.mentions.map((row) => mention(row, entity));
const allMentions = openEntities.flatMap((entity) => entity.mentions);
const mentionById = new Map(allMentions.map((one) => [one.id, one]));
const isSampled = allMentions.length < data.overview.mentions;
const DOUBTFUL = 0.5, SURE = 0.8;

function mention([id, name, [before, at, after], confidence, cells, truth, side], entity) {
  return { id, name, before, at, after, confidence, cells, truth, side, entity };
}

const coreOf = (entity) => entity.mentions[entity.tree[0][3] ?? 0];
const nameOf = (one) => one.name || one.cells?.filter(Boolean).slice(0, 2).join(" ") || (one.mentions ? nameOf(coreOf(one)) : "(no name)");
const folded = (text) => text.normalize("NFKD").replace(/[\p{M}'‘’ʼ`]/gu, "").toLowerCase();
const wordsOf = (text) => folded(text).match(/[\p{L}\p{N}]+/gu) ?? [];

// What tells a mention from its namesakes, for where there is only a line.
function gist({ before, at, after, cells }) {
  return (at ? `${before}${at}${after}` : before) || cells.filter(Boolean).join(", ");
}

function entityLink(id, label) {
  const entity = byId.get(id);
  return entity ? el("a", { href: address("entities", id) }, label ?? nameOf(entity)) : el("span", label ?? el("code", id));
}

function mentionLink(id) {
  const one = mentionById.get(id);
  return [one && [entityLink(one.entity.id, nameOf(one)), " "], el("code", id)];
}

const goldLink = (label) => el("a.truth", { href: address("gold", label), title: "True entity" }, label);

function confidencePill({ confidence }) {
  const tone = confidence < DOUBTFUL ? "bad" : confidence < SURE ? "doubt" : "good";
  return el(`span.pill.${tone}`, { title: "Confidence" }, confidence.toFixed(2));
}

function passage(one, decorate = (text) => text) {
  const { before, at, after } = one;
  const parts = at ? [decorate(before), el("mark", at), decorate(after)] : [el("mark", nameOf(one)), " ", decorate(before)];
  return el("p.passage", { dir: "auto" }, parts);
}

function mentionText(one, decorate = (text) => text, action = null) {
  const cells = one.cells.map((cell, at) => cell && el("span", el("i", `${data.columns[at][0]} `), decorate(cell)));
  const truth = one.truth && el("span", el("i", "gold "), goldLink(one.truth));
  return el(".text", passage(one, decorate), el("p.meta", one.side && el("b", one.side), el("code", one.id), cells, truth, action));
}

// Records as a table, and other mentions each in its text. `action` makes a button for a mention.
function mentionList(mentions, { decorate, action, length } = {}) {
  if (data.records) return recordTable(mentions, agreementWithin(mentions), { action, length });
  return paged("ul.mentions", mentions, (one) => el("li", mentionText(one, decorate, action?.(one)), confidencePill(one)), length);
}

function samplingNote() {
  const { mentions, entities } = data.overview;
  const searched = data.entities.length < entities ? `${number(data.entities.length)} of the` : "all";
  return isSampled && el("p.notice",
    el("strong", "This page holds a sample. "),
    `It shows ${number(allMentions.length)} of ${number(mentions)} mentions, from ${counted(openEntities.length, "entity", "entities")}: `,
    "the largest, the most doubtful and some at random. ",
    `Search covers ${searched} ${number(entities)} entities. Totals and charts count the whole run.`,
  );
}
