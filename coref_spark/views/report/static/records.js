// Records as tables, with the cells that agree and those that differ marked.

const KINDS = { mention_id: "id of the row", doc_id: "document id", entity_type: "type of entity", entity_id: "true entity, not evidence",
  context: "text around the name", document: "whole document", ignored: "not used" };
const kindInWords = (kind) => KINDS[kind] ?? kind.replaceAll("_", " ");
const hasNames = allMentions.some((one) => one.name);
const recordColumns = [...(hasNames ? [["name", "name"]] : []), ...data.columns];
const recordCells = (one) => [...(hasNames ? [one.name] : []), ...one.cells];
const comparable = (cell) => wordsOf(cell).join("") || cell;
const valuesIn = (mentions, column) => mentions.map((one) => recordCells(one)[column]).filter(Boolean);

// A cell agrees if it holds the value that most of the records hold, and not alone.
function agreementWithin(mentions) {
  const counts = recordColumns.map((_, column) => tally(valuesIn(mentions, column).map(comparable)));
  const most = counts.map((own) => Math.max(...own.values()));
  return (cell, column) => {
    const count = counts[column].get(comparable(cell));
    return count > 1 && count === most[column] ? "agrees" : counts[column].size > 1 ? "differs" : "alone";
  };
}

// A cell agrees if one of the other records holds its value.
function agreementWith(others) {
  const held = recordColumns.map((_, column) => new Set(valuesIn(others, column).map(comparable)));
  return (cell, column) => (held[column].has(comparable(cell)) ? "agrees" : held[column].size ? "differs" : "alone");
}

function markedCell(tag, cell, column, agreement) {
  return cell ? el(`${tag}.${agreement(cell, column)}`, { dir: "auto" }, cell) : el(tag);
}

function recordTable(mentions, agreement, { action, length } = {}) {
  const header = ([name, kind]) => el("th", name, el("small", kindInWords(kind)));
  const row = (one) => el("tr",
    el("td", confidencePill(one)),
    data.links && el("td", one.side),
    recordCells(one).map((cell, column) => markedCell("td", cell, column, agreement)),
    el("td", el("code", one.id)),
    data.gold && el("td", one.truth && goldLink(one.truth)),
    action && el("td", action(one)),
  );
  const head = el("tr", el("th", "Confidence"), data.links && el("th", "Table"), recordColumns.map(header), el("th", "Id"), data.gold && el("th", "Gold"), action && el("th"));
  const [body, more] = paged("tbody", mentions, row, length);
  return [el(".scroll", { tabIndex: 0 }, el("table.records.rows", el("thead", head), body)), more];
}

// A row for each column: what each group holds in it, and what that adds to the score if `shares` are given.
function comparisonTable(groups, shares) {
  const against = [agreementWith(groups[1].mentions), agreementWith(groups[0].mentions)];
  const values = (side, column) => [...tally(valuesIn(groups[side].mentions, column))].sort((a, b) => b[1] - a[1]).slice(0, 4)
    .map(([cell, count]) => el("div", markedCell("span", cell, column, against[side]), count > 1 && el("span.muted", ` ×${count}`)));
  const row = ([name, kind], column) => {
    const own = (shares ?? []).filter(([title]) => title === name || title.startsWith(`${name}:`));
    return [[name, el("small", kindInWords(kind))], values(0, column), values(1, column), ...(shares ? [own.length > 0 && worth(sum(own.map((share) => share[1])), own[0][2])] : [])];
  };
  const headers = groups.map((group) => [entityLink(group.entity.id, nameOf(group.core)), el("small", counted(group.size, group.size === 1 && group.core.side ? `${group.core.side} row` : "record"))]);
  return table(["Column", ...headers, ...(shares ? ["Counts"] : [])], recordColumns.map(row).filter(([, one, other]) => one.length + other.length), "table.records.comparison");
}

function worth(share, level) {
  const size = Math.abs(share), strength = size < 1 ? "a little " : size < 3 ? "" : "strongly ";
  return [size < 0.2 ? "hardly at all" : `${strength}${share > 0 ? "for" : "against"}`, el("small", signed(share), level && `, ${level}`)];
}
