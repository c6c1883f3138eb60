// Finding entities and mentions. Case, accents, punctuation and the order of words do not count.

const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\p{M}'‘’ʼ`]/gu, "")
    .toLowerCase();
const wordsOf = (text) => folded(text).match(/[\p{L}\p{N}]+/gu) ?? [];
const textsOf = (one) => [one.name, ...one.cells, one.before + one.at + one.after].filter(Boolean);
const textsWithId = (one) => [one.id, ...textsOf(one)];
const PHONE_DIGITS = 7;

// Each text as its words, and each short one with a digit also run together, as a phone or a model number may be typed.
function searchable(texts) {
  const words = texts.filter(Boolean).map(wordsOf);
  return [
    ...words.map((own) => own.join(" ")),
    ...words.map((own) => own.join("")).filter((text) => text.length < 200 && /\d/.test(text)),
  ].join("\n");
}

// A long number is also found without the country's code, or the zero, that it was typed with.
function matcher(query) {
  const words = wordsOf(query),
    digits = words.join(""),
    isPhone = /^\d+$/.test(digits) && digits.length > PHONE_DIGITS;
  const national = isPhone
    ? [0, 1, 2, 3].map((cut) => digits.slice(cut)).filter((rest) => rest.length >= PHONE_DIGITS)
    : [];
  return (text) =>
    words.length > 0 &&
    (words.every((word) => text.includes(word)) ||
      national.some((rest) => text.split("\n").some((line) => line.replace(/^0/, "") === rest)));
}

const namesOf = cached((entity) =>
  [entity.name, ...(entity.aliases ?? [])].filter(Boolean).map((name) => searchable([name])),
);
const contentOf = cached((one) => searchable(textsOf(one)));

// Whole names and ids first, then names that hold every word, then entities with a mention that does.
function matches(query) {
  if (!(query = query.trim())) return intent.entities;
  const holds = matcher(query),
    whole = searchable([query]),
    holder = mentionById.get(query);
  function rank(entity) {
    if (
      (holder && entity === entityNow(holder)) ||
      entity.id === (successors.get(query) ?? query) ||
      (whole && namesOf(entity).includes(whole))
    )
      return 0;
    if (whole ? namesOf(entity).some(holds) : entity.name?.includes(query)) return 1;
    return entity.mentions?.some((one) => holds(contentOf(one))) ? 2 : null;
  }
  const found = groupBy(intent.entities, rank);
  return [0, 1, 2].flatMap((level) => found.get(level) ?? []);
}

// The cell or the text in which a query was found, unless that was a name.
function foundIn(entity, query) {
  const holds = matcher(query);
  if (!query.trim() || namesOf(entity).some(holds)) return null;
  const text = entity.mentions
    ?.filter((one) => holds(contentOf(one)))
    .slice(0, 5)
    .flatMap(textsOf)
    .find((own) => holds(searchable([own])));
  const start = text ? Math.max(0, folded(text).indexOf(wordsOf(query)[0])) : 0;
  return text && closing(text.slice(0, start), 15) + text.slice(start);
}

const searchBox = (id, label, value) =>
  el("input", { id, type: "search", placeholder: label, ariaLabel: label, value });

function resultText(entity, query = "") {
  return [
    el(
      "span.text",
      el("b", nameOf(entity)),
      entity.sources && el("span.tag", "corrected"),
      el("small.line", foundIn(entity, query) ?? distinction(entity)),
    ),
    el("span.muted", `${entity.isEstimated ? "~" : ""}${number(entity.size)}`),
  ];
}
