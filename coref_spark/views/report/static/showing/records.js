// Records as tables. Cells are marked by the model's own comparison: each has the number of its value, or 0 for none.

const KINDS = {
  mention_id: "id of the row",
  doc_id: "document id",
  entity_type: "type of entity",
  entity_id: "true entity, not evidence",
  context: "text around the name",
  document: "whole document",
  ignored: "not used",
};
const kindInWords = (kind) => KINDS[kind] ?? kind.replaceAll("_", " ");
const cellOf = (one, column) => (column ? one.cells[column - 1] : one.name);
const recordColumns = [["name", "name"], ...data.columns].map(([name, kind], column) => ({ name, kind, column }));
const nearValues = data.near_values.map((pairs) => pairs && new Set(pairs.map(String)));
const valuesIn = (mentions, column) => mentions.map((one) => one.values[column]).filter(Boolean);

// A text or a list is not compared as one value, so it is marked only where it is equal.
function disagreement(value, others, column) {
  if (!nearValues[column] || !others.length) return "alone";
  return others.some((other) => nearValues[column].has(`${Math.min(value, other)},${Math.max(value, other)}`))
    ? "near"
    : "differs";
}

// A cell agrees if it holds the one value that most of the records hold, and not alone. Values that tie disagree.
function agreementWithin(mentions) {
  const counts = recordColumns.map(({ column }) => [...tally(valuesIn(mentions, column))]);
  const leading = counts.map((own) => {
    const most = own.reduce((best, [, count]) => Math.max(best, count), 0);
    return { isShared: most > 1, values: own.filter(([, count]) => count === most).map(([value]) => value) };
  });
  return (value, column) => {
    const { isShared, values } = leading[column];
    return isShared && values.length === 1 && values[0] === value
      ? "agrees"
      : disagreement(
          value,
          values.filter((other) => other !== value),
          column,
        );
  };
}

// A cell agrees if one of the other records holds its value.
function agreementWith(others) {
  const held = recordColumns.map(({ column }) => [...new Set(valuesIn(others, column))]);
  return (value, column) => (held[column].includes(value) ? "agrees" : disagreement(value, held[column], column));
}

function markedCell(one, column, agreement) {
  const cell = cellOf(one, column),
    value = one.values[column];
  return cell && el(`span.${value ? agreement(value, column) : "alone"}`, { dir: "auto" }, cellText(cell));
}

const legend = () => [
  " Cells that are ",
  el("span.agrees", "equal"),
  " to most, ",
  el("span.near", "near"),
  " them or ",
  el("span.differs", "different"),
  " are marked.",
];

// A name that was composed of other columns would only repeat them.
function recordTable(key, mentions, agreement, { action, length }) {
  const filled = recordColumns.filter(
    ({ column }) => (column || !data.composed_names) && mentions.some((one) => cellOf(one, column)),
  );
  const cell = (label, content, selector = "td") => {
    const node = el(selector, content);
    if (label && node.hasChildNodes()) node.dataset.label = label;
    return node;
  };
  const row = (one) =>
    el(
      "tr",
      cell(
        null,
        [
          el("label", !action && selectBox(one), el("code", one.id)),
          ownConfidence(one),
          one.side && el("b", one.side),
          movedTag(one),
          action?.(one),
        ],
        "td.who",
      ),
      filled.map(({ name, column }) =>
        cell(name, markedCell(one, column, agreement), cellOf(one, column)?.length > 40 ? "td.long" : "td"),
      ),
      data.gold && cell("gold", one.truth && goldLink(one.truth)),
    );
  const head = el(
    "tr",
    el("th", "Row"),
    filled.map(({ name, kind }) =>
      el(
        "th",
        { title: kindInWords(kind) },
        name.split(/(?<=_)/).map((part) => [part, el("wbr")]),
      ),
    ),
    data.gold && el("th", "Gold"),
  );
  const [body, more] = paged(key, "tbody", mentions, row, length);
  return [el("table.records.rows", el("thead", head), body), more];
}

// A table that is too wide shows each record as a block of labelled cells.
function fitTables() {
  for (const table of document.querySelectorAll("table.rows")) {
    table.classList.remove("stacked");
    const { paddingLeft, paddingRight } = getComputedStyle(table.parentElement);
    table.classList.toggle(
      "stacked",
      table.offsetWidth > table.parentElement.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight) + 1,
    );
  }
}

// A row for each column: what each group holds in it, and what that adds to the score if `shares` are given.
function comparisonTable(groups, shares) {
  const against = [agreementWith(groups[1].mentions), agreementWith(groups[0].mentions)];
  function values(side, column) {
    const bearers = [
      ...groupBy(
        groups[side].mentions.filter((one) => cellOf(one, column)),
        (one) => cellOf(one, column),
      ).values(),
    ].sort((a, b) => b.length - a.length);
    const shown = bearers
      .slice(0, 4)
      .map((own) =>
        el("div", markedCell(own[0], column, against[side]), own.length > 1 && el("span.muted", ` ×${own.length}`)),
      );
    return bearers.length > 4 ? [...shown, el("small", `and ${number(bearers.length - 4)} more`)] : shown;
  }
  const row = ({ name, kind, column }) => [
    [name, el("small", kindInWords(kind))],
    values(0, column),
    values(1, column),
    ...(shares ? [shares.filter(([title]) => title === name).map(([, share]) => worth(share))] : []),
  ];
  const what = ({ size, core }) =>
    size === 1 ? [core.side && `${core.side} row `, el("code", core.id)] : counted(size, "record");
  const headers = groups.map((group) => [
    entityLink(entityNow(group.core), opening(nameOf(group.core), 60)),
    el("small", what(group)),
  ]);
  return table(
    ["Column", ...headers, ...(shares ? ["Counts"] : [])],
    recordColumns.map(row).filter(([, one, other]) => one.length + other.length),
    "table.records.comparison",
  );
}

function worth(share) {
  const size = Math.abs(share),
    strength = size < 1 ? "a little " : size < 3 ? "" : "strongly ";
  return [size < 0.2 ? "hardly at all" : `${strength}${share > 0 ? "for" : "against"}`, el("small", signed(share))];
}

const comparison = (groups) =>
  data.records
    ? comparisonTable(groups)
    : el(
        "ul.lines",
        groups.map(({ core }) => el("li", mentionText(core))),
      );
