// Finding entities, and telling namesakes apart.

const KEYWORDS = 5, COMMON_SHARE = 0.2;
const wordsAround = (one) => wordsOf([one.before, one.after, ...one.cells].join(" "));
const entitiesWith = once(() => tally(openEntities.flatMap((entity) => [...new Set(entity.mentions.slice(0, PAGE).flatMap(wordsAround))])));
const isCommon = (word) => entitiesWith().get(word) > Math.max(3, COMMON_SHARE * openEntities.length);

// Records are found by any of their cells, and other entities by their names.
const searchIndex = once(() => data.entities.map((entity) => {
  const rows = data.records ? (entity.mentions ?? []).map((one) => recordCells(one).join(" ")) : [];
  return { entity, texts: [entity.name ?? "", ...(entity.aliases ?? []), ...rows].map((text) => wordsOf(text).join(" ")) };
}));

// Whole names and ids first, then names that hold every word. Punctuation and the order of words do not count.
function matches(query) {
  if (!(query = query.trim())) return data.entities;
  const words = wordsOf(query), whole = words.join(" "), holder = mentionById.get(query)?.entity, exact = [], partial = [];
  const holds = (text) => words.every((word) => text.includes(word));
  for (const { entity, texts } of searchIndex()) {
    if (entity === holder || entity.id === query || (whole && texts.includes(whole))) exact.push(entity);
    else if (whole ? texts.some(holds) : entity.name?.includes(query)) partial.push(entity);
  }
  return exact.concat(partial);
}

// The words that are frequent around this entity's mentions and rare around those of others, or a record's cells.
function distinction(entity) {
  if (!entity.mentions) return entity.aliases?.join("; ") ?? entity.id;
  const core = coreOf(entity);
  if (data.records || entity.size === 1) return gist(core);
  const own = entity.mentions.slice(0, PAGE), names = new Set(own.flatMap((one) => wordsOf(one.name ?? "")));
  const weighed = [...tally(own.flatMap((one) => [...new Set(wordsOf(`${one.before} ${one.after}`))]))]
    .filter(([word]) => word.length > 3 && !names.has(word))
    .map(([word, count]) => [word, count * Math.log((1 + openEntities.length) / entitiesWith().get(word))]);
  return weighed.sort((a, b) => b[1] - a[1]).slice(0, KEYWORDS).map(([word]) => word).join(", ") || gist(core) || entity.aliases?.join("; ");
}

const searchBox = (label) => el("input", { type: "search", placeholder: label, ariaLabel: label });
