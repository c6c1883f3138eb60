// The run against the one before it.

const CHANGES = {
  merged: "Old entities that went into another.",
  split: "Entities that came out of an old one.",
  created: "Entities with a new id.",
  changed: "Entities that kept their id, and gained or lost mentions.",
  removed: "Entities with no mention left.",
};

function changesView() {
  const { kinds } = data.changes, happened = kinds.filter((kind) => kind.count);
  const listing = ({ change, count, rows }) => card(change[0].toUpperCase() + change.slice(1),
    `${CHANGES[change]}${rows.length < count ? ` The largest ${rows.length} of ${number(count)}.` : ""}`,
    paged("ul.lines", rows, (row) => changeItem(change, ...row)));
  return [
    el(".tiles", kinds.map(({ change, count }) => tile(number(count), change))),
    el(".grid", happened.length ? happened.map(listing) : empty("No entity changed."), appliedCard()),
  ];
}

function formerName(id) {
  const [name] = data.changes.former[id] ?? [];
  return name ? el("span", { title: id }, name) : el("code", id);
}

function changeItem(change, old, now, mentions) {
  const before = data.changes.former[old]?.[1], after = byId.get(now)?.size, count = counted(mentions, "mention");
  const growth = before && after ? `from ${number(before)} to ${counted(after, "mention")}` : after ? `now ${counted(after, "mention")}` : `kept ${count}`;
  const [title, size] = {
    merged: [[formerName(old), el("span.muted", " went into "), entityLink(now)], after ? `${number(mentions)} of now ${counted(after, "mention")}` : count],
    split: [[entityLink(now), el("span.muted", " came out of "), formerName(old)], before ? `${number(mentions)} of its ${counted(before, "mention")}` : count],
    created: [entityLink(now), count],
    changed: [entityLink(now), growth],
    removed: [formerName(old), count],
  }[change];
  const moves = data.changes.moves.filter(([, from, to]) => (change === "changed" ? from === old || to === now : from === old && to === now));
  return el("li", el(".spread", el("b.text", title), el("span.muted", size)), el("ul.moves", moves.slice(0, 8).map((move) => moveItem(now, ...move))));
}

function moveItem(entity, id, from, to) {
  const how = !from ? "was added" : !to ? "was removed" : to === entity ? ["came from ", formerName(from)] : ["left for ", entityLink(to)];
  return el("li", to && to === entity ? "+ " : "− ", to ? mentionLink(id) : "A mention", " ", el("span.muted", how));
}

function appliedCard() {
  const { answers: rows, answer_count: count } = data.changes;
  const item = ([left, right, relation]) => el("li", mentionLink(left), el("b", relation === "same" ? " = " : " ≠ "), mentionLink(right));
  const note = `${counted(count, "constraint is", "constraints are")} new in this run.${rows.length < count ? ` These are ${rows.length} of them.` : ""}`;
  return count > 0 && card("Answers applied", note, paged("ul.lines", rows, item, 10));
}
