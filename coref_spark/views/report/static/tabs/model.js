// How the run came about: how it read the columns, what the model makes of them, and how the search went.

const RELATION_HINTS = {
  identical_common: "identical, no capitals",
  tail: "last words only",
  head: "first words only",
  anagram: "acronym, reordered",
  antecedent: "pronoun and name",
};

function modelView() {
  const run = data.overview,
    seconds = sum(Object.values(run.timings));
  const model = run.default_model ? "the default model" : "a trained model";
  const round = ({ number: count, moved, entities }) => [
    `Round ${count}`,
    moved,
    [el("span", number(moved)), el("span.wide.muted", `→ ${number(entities)}`)],
  ];
  return [
    el(
      "p.notice",
      `This run used ${model}. It joins two groups when they score more than ${run.threshold}, `,
      `and no rival brings their probability down to ${data.threshold.own}. `,
      "Evidence above zero speaks for a join, and evidence below zero against it.",
    ),
    el(
      ".grid",
      el(".stack", columnsCard(run.kinds), fieldWeights(run.weights)),
      el(
        ".stack",
        nameWeights(run.weights),
        run.rounds.length > 0 &&
          card(
            "How the search settled",
            "The mentions that moved in each round, and the groups left after it.",
            bars(run.rounds.map(round)),
          ),
        card(
          "Time by stage",
          `${duration(seconds)} in all.`,
          bars(Object.entries(run.timings).map(([stage, time]) => [stage, time, duration(time)])),
        ),
      ),
    ),
    el("p.footer", `coref-spark ${run.version} · seed ${run.seed} · ${run.engine}`),
  ];
}

function columnsCard(kinds) {
  return card(
    "How the columns were read",
    "If a kind is wrong, resolve again with --kind COLUMN=KIND.",
    table(
      ["Column", "Read as"],
      kinds.map(([name, kind, behaviour]) => [name, [kindInWords(kind), el("small", behaviour)]]),
      "table.records",
    ),
  );
}

function nameWeights({ constant, names }) {
  const relations = names.map(([name, weight]) => [RELATION_HINTS[name] ?? name, weight]).sort((a, b) => b[1] - a[1]);
  return (
    names.length > 0 &&
    card(
      "What names count for",
      `By how two names are related. Before any evidence, a join stands at ${signed(constant)}.`,
      balance(relations),
    )
  );
}

function fieldWeights({ fields }) {
  return card(
    "What the other columns count for",
    "For two mentions of one name: when they share nothing in the column, and when they match fully.",
    fields.length
      ? balance(fields.map(([name, alike, unlike]) => [shareTitle(name), unlike, alike]))
      : empty("The input has only names."),
  );
}
