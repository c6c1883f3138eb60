// Describing an entity in a few words, so that it can be told from others of its name.

const KEYWORDS = 5,
  COMMON_SHARE = 0.2,
  MOST_RIVALS = 30;
const wordsNear = cached((one) => [...new Set(wordsOf(`${closing(one.before, REACH)} ${opening(one.after, REACH)}`))]);
const wordsAround = (one) => [...wordsNear(one), ...wordsOf(one.cells.join(" "))];
const entitiesWith = once(() =>
  tally(openEntities.flatMap((entity) => [...new Set(entity.mentions.flatMap(wordsAround))])),
);
const isCommon = (word) => entitiesWith().get(word) > Math.max(3, COMMON_SHARE * openEntities.length);

// A mention's text or cells, for where there is only a line.
function gist({ before, at, after, cells }) {
  return (
    (at ? `${closing(before, 40)}${at}${opening(after, REACH)}` : opening(before, REACH)) ||
    cells.filter((cell, column) => cell && !/name$/.test(data.columns[column][1])).join(", ")
  );
}

// The words that are frequent around an entity's mentions, and rare around those of others.
const keywords = cached(({ mentions }) => {
  const names = new Set(mentions.flatMap((one) => wordsOf(one.name ?? "")));
  const weighed = [...tally(mentions.flatMap(wordsNear))]
    .filter(([word]) => word.length > 3 && !names.has(word))
    .map(([word, count]) => [word, count * Math.log((1 + openEntities.length) / entitiesWith().get(word))]);
  return weighed
    .sort((a, b) => b[1] - a[1])
    .slice(0, KEYWORDS)
    .map(([word]) => word);
});

const entitiesHolding = once(() =>
  recordColumns.map(({ column }) =>
    tally(openEntities.flatMap((entity) => [...new Set(valuesIn(entity.mentions, column))])),
  ),
);

// An entity's commonest cell in each column but those of its name. The fewer rivals and others share one, the earlier.
function distinctiveCells({ mentions }, rivals) {
  const cells = recordColumns
    .filter(({ kind, column }) => !/name$/.test(kind) && valuesIn(mentions, column).length)
    .map(({ column }) => {
      const value = commonest(valuesIn(mentions, column)),
        sharing = rivals.filter((rival) => valuesIn(rival.mentions, column).includes(value));
      return [
        cellOf(
          mentions.find((one) => one.values[column] === value),
          column,
        ),
        sharing.length + (entitiesHolding()[column].get(value) > 3) / 2,
      ];
    });
  return cells
    .sort((a, b) => a[1] - b[1])
    .map(([cell]) => cell)
    .filter(Boolean);
}

const namesakesOf = (entity) =>
  (intent.namesakes().get(folded(nameOf(entity))) ?? []).filter((other) => other.id !== entity.id);

function traits(entity, rivals) {
  if (!entity.mentions) return entity.aliases ?? [];
  return data.records
    ? distinctiveCells(entity, rivals.filter((rival) => rival.mentions).slice(0, MOST_RIVALS))
    : keywords(entity);
}

const distinction = (entity) =>
  [data.links && entity.size === 1 && entity.core?.side, ...traits(entity, namesakesOf(entity))]
    .filter(Boolean)
    .join(", ") ||
  entity.core?.id ||
  entity.id;

// What follows a name that `rivals` bear too.
function hint(entity, rivals = namesakesOf(entity)) {
  const text =
    rivals.length > 0 &&
    (traits(entity, rivals)
      .slice(0, data.records ? 1 : 3)
      .join(", ") ||
      entity.core?.id ||
      entity.id);
  return text && el("span.hint", ` (${opening(text, 50)})`);
}

// Takes an entity or its id.
function entityLink(named, label) {
  const entity = named.id ? named : byId.get(named);
  return entity
    ? [el("a", { href: address("entities", entity.id) }, label ?? nameOf(entity)), !label && hint(entity)]
    : el("span", label ?? el("code", named));
}
