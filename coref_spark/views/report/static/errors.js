// The two views that compare the run with something else: the gold labels, and the run before it.

const MEASURES = { b3: "B³", pairwise: "Pairwise", muc: "MUC", ceaf_m: "CEAF, mentions", ceaf_e: "CEAF, entities" };
const CHANGES = {
  merged: "Old entities that went into another.",
  split: "Entities that came out of an old one.",
  created: "Entities with a new id.",
  changed: "Entities that kept their id, and gained or lost mentions.",
  removed: "Entities with no mention left.",
};

function accuracyView() {
  const { scores, merges, splits } = data.gold;
  const figures = (key) => ["precision", "recall", "f1"].map((part) => scores[`${key}_${part}`].toFixed(4));
  const labelled = `${number(scores.labelled_mentions)} of ${number(scores.mentions)} mentions are labelled. They are ` +
    `${counted(scores.true_entities, "entity", "entities")}, and the run puts them in ${number(scores.predicted_entities)}.`;
  const merge = (error) => fault(error, entityLink(error.pieces[0].entity_id), "true entities",
    (piece) => [piece.true ?? "(unlabelled)", el("span.muted", ` as “${nameOf(piece.example)}”`)]);
  const split = (error) => fault(error, error.pieces[0].true, "entities",
    (piece) => [entityLink(piece.entity_id), el("span.muted", ` as “${nameOf(piece.example)}”`)]);
  return el(".stack",
    card("Scores", labelled, table(["Measure", "Precision", "Recall", "F1"], [
      ...Object.entries(MEASURES).map(([key, title]) => [title, ...figures(key)]),
      ["CoNLL mean", "", "", scores.conll_f1.toFixed(4)],
    ])),
    el(".grid",
      card("Worst merges", "Entities that hold several true ones, by the B³ precision lost.", merges.length ? merges.map(merge) : empty("None.")),
      card("Worst splits", "True entities that lie in several, by the B³ recall lost.", splits.length ? splits.map(split) : empty("None.")),
    ),
  );
}

function fault({ size, count, pieces }, title, kind, label) {
  return el(".fault",
    el("h3", el("span.text", title), el("span.muted", `${counted(size, "mention")}, ${number(count)} ${kind}`)),
    el(".strip", pieces.map((piece, at) => sized(el(`.shade${at}`), { width: piece.size / size }))),
    el("ul", pieces.map((piece, at) => el("li.twig", el(`span.key.shade${at}`), el("span.text", label(piece)), el("span", number(piece.size))))),
  );
}

function changesView() {
  const row = ([old, now, mentions]) => el("li.twig",
    el("span.text", now ? entityLink(now) : el("code", old), old && now && old !== now && el("span.muted", " from ", el("code", old))),
    el("span.muted", counted(mentions, "mention")),
  );
  const listing = ({ change, count, rows }) => card(change[0].toUpperCase() + change.slice(1),
    `${CHANGES[change]}${rows.length < count ? ` The largest ${rows.length} of ${number(count)}.` : ""}`, paged("ul.related", rows, row));
  const happened = data.changes.filter((kind) => kind.count);
  return [
    el(".tiles", data.changes.map(({ change, count }) => tile(number(count), change))),
    happened.length ? el(".grid", happened.map(listing)) : empty("No entity changed."),
  ];
}
