// The whole run at a glance, and how far to trust it.

const MOST_COLUMNS = 9,
  LISTED = 10;

function overviewView() {
  const run = data.overview;
  return [
    samplingNote(),
    run.warnings.map((warning) => el("p.notice.warning", warning)),
    run.mentions > 0 && trust(run),
    el(
      ".tiles",
      tile(number(run.mentions), "mentions"),
      tile(number(run.entities), "entities"),
      tile(percent(run.sizes[0]?.[0] ?? 0, run.entities), "of entities have one mention"),
      tile(percent(sum(run.confidence.slice(0, 5)), run.mentions), "of mentions have confidence under 0.5"),
      data.gold && tile(data.gold.scores.b3_f1.toFixed(3), "B³ F1 against the gold labels"),
    ),
    el(
      ".grid",
      card("Most doubtful entities", "By how many of their mentions are expected to be misplaced.", doubtfulEntities()),
      card(
        "Confidence",
        "Mentions, by the chance that they are in the right entity.",
        histogram(run.confidence.map(tenthColumn)),
      ),
      card(
        "Largest entities",
        "By mentions.",
        bars(data.entities.slice(0, LISTED).map((entity) => [entityLink(entity.id), entity.size])),
      ),
      card("Entity sizes", "Entities, by their number of mentions.", histogram(sizeColumns(run.sizes))),
      card("Most ambiguous names", "By the number of entities that bear the name.", ambiguousNames(run.ambiguous)),
    ),
  ];
}

function trust({ mean_confidence, estimates }) {
  return el(
    "p.card.trust",
    el(
      "strong",
      `By the run's own estimate, about ${Math.round(100 * mean_confidence)} in 100 mentions are in the right entity. `,
    ),
    estimates &&
      `It puts its precision at ${percent(estimates.b3_precision, 1)} and its recall at ${percent(estimates.b3_recall, 1)}. `,
    "It cannot see an error that left no trace, such as two names of one thing with nothing in common. ",
    data.review.length > 0 && el("a", { href: "#review" }, "Review the closest calls."),
  );
}

function doubtfulEntities() {
  const misplaced = ({ mentions, size }) => (sum(mentions.map((one) => 1 - one.confidence)) * size) / mentions.length;
  const worst = openEntities
    .map((entity) => [entity, misplaced(entity)])
    .sort((a, b) => b[1] - a[1])
    .slice(0, LISTED);
  return bars(
    worst.map(([entity, count]) => [entityLink(entity.id), count, `${count.toFixed(1)} of ${number(entity.size)}`]),
  );
}

// `sizes` has a row for each doubling. Where those would crowd a narrow screen, a column spans several.
function sizeColumns(sizes) {
  const span = Math.max(1, Math.ceil((sizes.length - 1) / (MOST_COLUMNS - 1))),
    columns = [];
  for (let first = 0, last = 0; first < sizes.length; first = last + 1, last += span) {
    const rows = sizes.slice(first, last + 1);
    const entities = sum(rows.map(([count]) => count)),
      mentions = sum(rows.map(([, count]) => count));
    const least = Math.floor(2 ** (first - 1)) + 1,
      most = 2 ** last;
    const range = least === most ? `${most}` : `${number(least)} to ${number(most)}`;
    const label =
      least === most ? range : `≤${most < 1024 ? most : most < 2 ** 20 ? `${most / 1024}k` : `${most / 2 ** 20}M`}`;
    columns.push([
      label,
      entities,
      `Size ${range}: ${counted(entities, "entity", "entities")}, ${counted(mentions, "mention")}`,
    ]);
  }
  return columns;
}

function tenthColumn(mentions, tenth) {
  const [from, to] = [tenth, tenth + 1].map((end) => (end / 10).toFixed(1));
  return [`${from.slice(1)}+`, mentions, `${from} to ${to}: ${counted(mentions, "mention")}`];
}

function ambiguousNames(names) {
  const search = (name) => el("a", { href: address("search", name) }, name);
  return names.length
    ? bars(names.map(({ name, entities }) => [search(name), entities]))
    : empty("No two entities share a name.");
}
