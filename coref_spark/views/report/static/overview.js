const RELATION_HINTS = { identical_common: "identical, no capitals", tail: "last words only", head: "first words only", anagram: "acronym, reordered", antecedent: "pronoun and name" };
const MOST_COLUMNS = 9;

function overviewView() {
  const run = data.overview, seconds = sum(Object.values(run.timings));
  const model = run.default_model ? "the default model" : "a trained model";
  return [
    samplingNote(),
    el(".tiles",
      tile(number(run.mentions), "mentions"),
      tile(number(run.entities), "entities"),
      tile(percent(run.sizes[0]?.[0] ?? 0, run.entities), "of entities have one mention"),
      tile(percent(sum(run.confidence.slice(0, 5)), run.mentions), "of mentions have confidence under 0.5"),
      data.gold ? tile(data.gold.scores.b3_f1.toFixed(3), "B³ F1 against the gold labels") : tile(duration(seconds), "to run"),
    ),
    el(".grid",
      card("Entity sizes", "Entities, by their number of mentions.", histogram(sizeColumns(run.sizes))),
      card("Confidence", "Mentions, by the chance that they are in the right entity.", histogram(run.confidence.map(tenthColumn))),
      card("Largest entities", "By mentions.", bars(data.entities.slice(0, 10).map((entity) => [entityLink(entity.id), entity.size]))),
      card("Most ambiguous names", "By the number of entities that bear the name.", ambiguousNames(run.ambiguous)),
      nameWeights(run.weights, run.threshold),
      el(".stack",
        fieldWeights(run.weights),
        card("Convergence", "Mentions moved in each round, and the subtrees left after it.", bars(run.rounds.map(roundRow))),
        card("Time by stage", `${duration(seconds)} in all.`, bars(Object.entries(run.timings).map(stageRow))),
      ),
    ),
    el("p.footer", `coref-spark ${run.version} · ${model} · seed ${run.seed} · ${run.engine}`),
  ];
}

// `sizes` has a row for each doubling. Where those would crowd a narrow screen, a column spans several.
function sizeColumns(sizes) {
  const span = Math.max(1, Math.ceil((sizes.length - 1) / (MOST_COLUMNS - 1))), columns = [];
  for (let first = 0, last = 0; first < sizes.length; first = last + 1, last += span) {
    const rows = sizes.slice(first, last + 1);
    const entities = sum(rows.map(([count]) => count)), mentions = sum(rows.map(([, count]) => count));
    const least = Math.floor(2 ** (first - 1)) + 1, most = 2 ** last;
    const range = least === most ? `${most}` : `${number(least)} to ${number(most)}`;
    const label = least === most ? range : `≤${most < 1024 ? most : most < 2 ** 20 ? `${most / 1024}k` : `${most / 2 ** 20}M`}`;
    columns.push([label, entities, `Size ${range}: ${counted(entities, "entity", "entities")}, ${counted(mentions, "mention")}`]);
  }
  return columns;
}

function tenthColumn(mentions, tenth) {
  const [from, to] = [tenth, tenth + 1].map((end) => (end / 10).toFixed(1));
  return [`${from.slice(1)}+`, mentions, `${from} to ${to}: ${counted(mentions, "mention")}`];
}

function ambiguousNames(names) {
  const search = (name) => el("a", { href: `#search/${encodeURIComponent(name)}` }, name);
  return names.length ? bars(names.map(({ name, entities }) => [search(name), entities])) : empty("No two entities share a name.");
}

function roundRow(round) {
  return [`Round ${round.number}`, round.moved, [el("span", number(round.moved)), el("span.wide.muted", `→ ${number(round.entities)}`)]];
}

function stageRow([stage, seconds]) {
  return [stage, seconds, duration(seconds)];
}

function nameWeights({ constant, names }, threshold) {
  const relations = names.map(([name, weight]) => [RELATION_HINTS[name] ?? name, weight]).sort((a, b) => b[1] - a[1]);
  const note = `The summed weights of each relation between two names. A merge starts at ${signed(constant)} and must end above ${threshold}.`;
  return names.length > 0 && card("Model weights: names", note, balance(relations));
}

function fieldWeights({ fields, all }) {
  const features = (found) => Object.entries(found).map(([name, weight]) => `${name} ${signed(weight)}`).join(", ");
  const rows = all.map(([group, found]) => [el("dt", group), el("dd", features(found))]);
  return card("Model weights: fields", "What a field adds for two mentions of one name that share nothing in it, and that match fully.",
    fields.length ? balance(fields.map(([name, alike, unlike]) => [name, unlike, alike])) : empty("The input has only names."),
    el("details.raw", el("summary", "Every weight"), el("dl.cells", rows)),
  );
}
