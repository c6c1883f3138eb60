// The run against the gold labels.

const MEASURES = { b3: "B³", pairwise: "Pairwise", muc: "MUC", ceaf_m: "CEAF, mentions", ceaf_e: "CEAF, entities" };

function accuracyView() {
  const { scores, merges, splits } = data.gold;
  const figures = (key) => ["precision", "recall", "f1"].map((part) => scores[`${key}_${part}`].toFixed(4));
  const labelled =
    `${number(scores.labelled_mentions)} of ${number(scores.mentions)} mentions are labelled. They are ` +
    `${counted(scores.true_entities, "entity", "entities")}, and the run puts them in ${number(scores.predicted_entities)}.`;
  const example = (piece) =>
    piece.example && piece.example !== byId.get(piece.entity_id)?.name && el("span.muted", ` as “${piece.example}”`);
  const merge = (error) =>
    fault(error, entityLink(error.pieces[0].entity_id), "true entities", (piece) => [
      piece.true ? goldLink(piece.true) : "(unlabelled)",
      example(piece),
    ]);
  const split = (error) =>
    fault(error, goldLink(error.pieces[0].true), "entities", (piece) => [entityLink(piece.entity_id), example(piece)]);
  return el(
    ".stack",
    card(
      "Scores",
      labelled,
      table(
        ["Measure", "Precision", "Recall", "F1"],
        [
          ...Object.entries(MEASURES).map(([key, title]) => [title, ...figures(key)]),
          ["CoNLL mean", "", "", scores.conll_f1.toFixed(4)],
        ],
      ),
    ),
    el(
      ".grid",
      card(
        "Worst merges",
        merges.length > 0 && `Entities that hold several true ones: the ${merges.length} that lose most B³ precision.`,
        merges.length ? merges.map(merge) : empty("None."),
      ),
      card(
        "Worst splits",
        splits.length > 0 && `True entities that lie in several: the ${splits.length} that lose most B³ recall.`,
        splits.length ? splits.map(split) : empty("None."),
      ),
    ),
  );
}

function fault({ size, count, pieces, join }, title, kind, label) {
  return el(
    ".fault",
    el("h3", el("span.text", title), el("span.muted", `${counted(size, "mention")}, ${number(count)} ${kind}`)),
    el(
      ".strip",
      pieces.map((piece, at) => sized(el(`.shade${at}`), { width: piece.size / size })),
    ),
    el(
      "ul",
      pieces.map((piece, at) =>
        el("li.twig", el(`span.key.shade${at}`), el("span.text", label(piece)), el("span", number(piece.size))),
      ),
    ),
    count > pieces.length && el("p.note", `These are the largest ${pieces.length}.`),
    isShown(join) && reason(join, `${kind} ${pieces[0].entity_id} ${pieces[0].true}`),
  );
}

function reason(join, key) {
  const groups = groupsOf(join),
    made = isMade(join),
    [one, other] = groups.map((group) => number(group.size));
  const side = (group) =>
    el(
      "li",
      el(".twig", el("b.text", counted(group.size, "mention")), goldTally(group.mentions)),
      mentionText(group.core),
    );
  const title = made
    ? `Why: the join that first mixed them, of ${one} and ${other}`
    : `Why: the first two entities, of ${one} and ${other}, were left apart`;
  return disclosure(
    `why ${key}`,
    el("summary", title),
    () => [
      el("ul.lines", groups.map(side)),
      el("p.note", verdict(join)),
      evidence(join),
      el("p.tools", answerButton(made ? "Keep these apart" : "Merge", groups, made ? "different" : "same")),
    ],
    "details.why",
  );
}

// The mentions of one true entity, by the entity that each is in.
function goldView(label) {
  const mentions = allMentions.filter((one) => one.truth === label);
  const pieces = [...tally(mentions.map((one) => one.entity))].sort((a, b) => b[1] - a[1]);
  const piece = ([entity, count]) =>
    card(
      entityLink(entity.id),
      `${number(count)} of its ${counted(entity.size, "mention")}.`,
      mentionList(
        entity.id,
        mentions.filter((one) => one.entity === entity),
        { length: MEMBERS_SHOWN },
      ),
    );
  const note = `This page holds ${counted(mentions.length, "mention")} of this true entity, in ${counted(pieces.length, "entity", "entities")}.`;
  return el(".stack.narrow", el("section.card", el("h1", label), el("p.note", note)), pieces.map(piece));
}
