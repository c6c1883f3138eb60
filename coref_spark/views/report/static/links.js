// The run of two tables: the links that are least sure, and the rows that came nearest to one.

function linksView() {
  const { counts, columns, rows } = data.links, missed = nearMisses();
  const made = rows.map(([left, right, confidence]) => [mentionById.get(left), mentionById.get(right), confidence]).filter(([left, right]) => left && right);
  const linked = (side) => tile(percent(counts[`${side}_linked`], counts[`${side}_rows`]), `of ${counted(counts[`${side}_rows`], `${side} row`)} have a link`);
  const madeItem = ([left, right, confidence]) => linkItem(confidencePill({ confidence }), [left, right], "Not a link", "different");
  const missedItem = ([left, right, score]) => linkItem(scorePill(score, "plain"), [left, right], "Link them", "same");
  return [
    el(".tiles", tile(number(counts.links), counts.links === 1 ? "link" : "links"), linked("left"), linked("right")),
    el(".grid",
      card("Least sure links", "Open one to compare its rows.", made.length ? paged("ul.links", made, madeItem, 20) : empty("There are none.")),
      card("Nearly linked", "Left rows without a link, each with its best right row.", missed.length ? paged("ul.links", missed, missedItem, 20) : empty("There are none.")),
      card("Columns that were lined up", "To change these, link again with --match.", table(["Left", "Right", "Lined up by"], columns, "table.records")),
    ),
  ];
}

function nearMisses() {
  const rightRow = (id) => byId.get(id)?.mentions?.find((one) => one.side === "right");
  const best = (entity) => entity.related.filter(([id]) => rightRow(id)).slice(0, 1).map(([id, score]) => [coreOf(entity), rightRow(id), score]);
  return openEntities.filter((entity) => !rightRow(entity.id)).flatMap(best).sort((a, b) => b[2] - a[2]);
}

function linkItem(pill, pair, label, relation) {
  const groups = pair.map((one) => groupOf([one], one, 1));
  const summary = el("summary.twig", pill, pair.map((one) => el("span.text", nameOf(one))));
  const rows = () => (data.records ? comparisonTable(groups) : pair.map((one) => mentionText(one)));
  return el("li", disclosure(summary, () => el(".opened", rows(), choice("button.edit", label, () => groups, relation))));
}
