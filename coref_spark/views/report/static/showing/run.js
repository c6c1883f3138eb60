// The run as the page holds it. Nothing here changes with the reader's corrections.

const byId = new Map(data.entities.map((entity) => [entity.id, entity]));
const openEntities = data.entities.filter((entity) => entity.mentions);
for (const entity of openEntities) {
  const moved = new Map(entity.moved);
  entity.mentions = entity.mentions.map(
    ([id, name, [before, at, after], confidence, cells, truth, side, page], row) => ({
      id,
      name,
      before,
      at,
      after,
      confidence,
      cells,
      truth,
      side,
      page,
      entity,
      values: entity.values?.[row],
      ruled: entity.ruled?.[row],
      was: moved.has(id) ? moved.get(id) : entity.id,
    }),
  );
  entity.core = entity.mentions[entity.tree[0][3] ?? 0];
}
const allMentions = openEntities.flatMap((entity) => entity.mentions);
const mentionById = new Map(allMentions.map((one) => [one.id, one]));
const successors = new Map(data.lineage);
const isSampled = allMentions.length < data.overview.mentions;
// Whether a left row has at most one link.
const hasOneLink = Boolean(data.links) && data.links.mode !== "plain";

// A group has `mentions`, the `core` that stands for them, and a `size`, which is greater if the page holds a sample.
const groupOf = (mentions, core, size) => ({ mentions, core, size, entity: core.entity });
const alone = (one) => groupOf([one], one, 1);

const nameOf = (one) =>
  one.name || one.cells?.filter(Boolean).slice(0, 2).join(" ") || (one.core ? nameOf(one.core) : "(no name)");
const quoted = (one) => `“${opening(nameOf(one), 80)}”`;

// Rows of two ids and a probability, with the mentions in place of the ids, if the page holds both.
const heldPairs = (rows) =>
  rows
    .map(([left, right, probability]) => [mentionById.get(left), mentionById.get(right), probability])
    .filter(([left, right]) => left && right);

// For each mention that constraints tie to others, the id of the one that heads its part. A download ties the mentions
// of each former entity to one head, and those heads to each other, so a merge can be taken apart in any later report.
const partHeads = cached(({ constraints = [] }) => {
  const same = constraints.filter(([, , relation]) => relation === "same"),
    ties = groupBy(
      same.flatMap(([left, right]) => [
        [left, right],
        [right, left],
      ]),
      ([id]) => id,
    );
  const headOf = ([[id, other], ...more]) => (more.length || (ties.get(other).length === 1 && id < other) ? id : other);
  return new Map([...ties].map(([id, own]) => [id, headOf(own)]));
});

// Every pair of a left and a right row among these.
function linksAmong(mentions) {
  const [lefts, rights] = ["left", "right"].map((side) => mentions.filter((one) => one.side === side));
  return lefts.flatMap((left) => rights.map((right) => [left, right]));
}

function samplingNote() {
  const { mentions, entities } = data.overview;
  const named = data.entities.length < entities ? `${number(data.entities.length)} of the` : "all";
  return (
    isSampled &&
    el(
      "p.notice",
      el("strong", "This page holds a sample. "),
      `It shows ${number(allMentions.length)} of ${number(mentions)} mentions, from ${counted(openEntities.length, "entity", "entities")}: `,
      "the largest, the most doubtful and some at random. ",
      `Search covers their cells, and the names of ${named} ${number(entities)} entities. Totals and charts count the whole run.`,
    )
  );
}

// For a list of which the page holds only a part.
const cutNote = (held, count, things) =>
  held < count && ` This page holds ${number(held)} of the ${number(count)} ${things}.`;
