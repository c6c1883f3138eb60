// The run against the gold labels.

const MEASURES = { b3: "B³", pairwise: "Pairwise", muc: "MUC", ceaf_m: "CEAF, mentions", ceaf_e: "CEAF, entities" };

function accuracyView() {
  const { scores, merges, splits } = data.gold;
  const figures = (key) => ["precision", "recall", "f1"].map((part) => scores[`${key}_${part}`].toFixed(4));
  const labelled = `${number(scores.labelled_mentions)} of ${number(scores.mentions)} mentions are labelled. They are ` +
    `${counted(scores.true_entities, "entity", "entities")}, and the run puts them in ${number(scores.predicted_entities)}.`;
  const example = (piece) => [el("span.muted", " as "), entityLink(piece.entity_id, `“${piece.example || "(no name)"}”`)];
  const merge = (error) => fault(error, entityLink(error.pieces[0].entity_id), "true entities",
    (piece) => [piece.true ? goldLink(piece.true) : "(unlabelled)", example(piece)]);
  const split = (error) => fault(error, goldLink(error.pieces[0].true), "entities", (piece) => [entityLink(piece.entity_id), example(piece)]);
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

function fault({ size, count, pieces, join }, title, kind, label) {
  return el(".fault",
    el("h3", el("span.text", title), el("span.muted", `${counted(size, "mention")}, ${number(count)} ${kind}`)),
    el(".strip", pieces.map((piece, at) => sized(el(`.shade${at}`), { width: piece.size / size }))),
    el("ul", pieces.map((piece, at) => el("li.twig", el(`span.key.shade${at}`), el("span.text", label(piece)), el("span", number(piece.size))))),
    isShown(join) && reason(join),
  );
}

function reason(join) {
  const groups = groupsOf(join), made = isMade(join), [one, other] = groups.map((group) => number(group.size));
  const side = (group) => el("li", el(".twig", el("b.text", counted(group.size, "mention")), goldTally(group.mentions)), mentionText(group.core));
  const unseen = !made && scoreOf(join) > data.overview.threshold && " The search did not compare them, or a constraint or rule keeps them apart.";
  return disclosure(el("summary", `Why: a join of ${one} and ${other} was ${made ? "made" : "declined"} at ${signed(scoreOf(join))}`), () => [
    el("ul.lines", groups.map(side)),
    el("p.note", verdict(join), unseen),
    evidence(join),
    el("p.opened", choice("button.edit", made ? "Keep these apart" : "Merge", () => groups, made ? "different" : "same")),
  ], "details.why");
}

// The mentions of one true entity, by the entity that each is in.
function goldView(label) {
  const mentions = allMentions.filter((one) => one.truth === label);
  const pieces = [...tally(mentions.map((one) => one.entity))].sort((a, b) => b[1] - a[1]);
  const piece = ([entity, count]) => card(entityLink(entity.id), `${number(count)} of its ${counted(entity.size, "mention")}.`,
    mentionList(mentions.filter((one) => one.entity === entity), { length: MEMBERS_SHOWN }));
  const note = `This page holds ${counted(mentions.length, "mention")} of this true entity, in ${counted(pieces.length, "entity", "entities")}.`;
  return el(".stack.review", el("section.card", el("h1", label), el("p.note", note)), pieces.map(piece));
}
