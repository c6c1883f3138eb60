// The run against the one before it. A mention `was` in an entity of that run, or in none if it is new.

const CHANGES = {
  merged: ["merged", "Old entities that went into another."],
  split: ["split", "Mentions that left their entity for a new one, or for another."],
  created: ["created", "Entities of new mentions alone."],
  gained: ["gained new mentions", "Entities that mentions of the batch have joined."],
  lost: ["lost removed mentions", "Entities of which some mentions were removed from the run."],
  changed: ["changed", "Entities that kept their id, and gained or lost mentions."],
  removed: ["removed", "Entities with no mention left."],
};
const formerMembers = once(() => groupBy(allMentions, (one) => one.was));
const capital = (text) => text[0].toUpperCase() + text.slice(1);

function changesView() {
  const happened = data.changes.kinds.filter((kind) => kind.count),
    links = data.links ? changedLinks() : [];
  const text = ([old, now]) => [
    old,
    now,
    data.changes.former[old]?.[0],
    byId.get(now)?.name,
    ...movedBy(old, now).flatMap(textsWithId),
  ];
  const entities = () =>
    happened.map(({ change, count, rows }) =>
      card(
        capital(CHANGES[change][0]),
        [CHANGES[change][1], cutNote(rows.length, count, "changes, the largest")],
        filtered(change, "Search these changes", rows, text, (found) =>
          paged(change, "ul.lines", found, (row) => changeItem(change, row), 20),
        ),
      ),
    );
  const held = isSampled && "Among the rows that this page holds.";
  const tiles = data.links
    ? links.map(([what, pairs]) =>
        tile(number(pairs.length), `${pairs.length === 1 ? "link" : "links"} ${what}${held ? " in this sample" : ""}`),
      )
    : happened.map(({ change, count }) => tile(number(count), CHANGES[change][0]));
  const linkCards = links.map(
    ([what, pairs]) =>
      pairs.length > 0 &&
      card(
        `Links ${what}`,
        [held, what === "removed" && " A link whose row was removed is not listed."],
        linkList(`links ${what}`, pairs),
      ),
  );
  return el(
    ".stack",
    tiles.length > 0 && el(".tiles", tiles),
    el(
      ".grid",
      !happened.length && empty("No entity changed."),
      data.links ? linkCards : entities(),
      Object.entries(data.changes.answers).map(answersCard),
    ),
    data.links &&
      happened.length > 0 &&
      disclosure(
        "by entity",
        el("summary", "The same update, by entity"),
        () => el(".grid", entities()),
        "details.why",
      ),
  );
}

function changedLinks() {
  const were = ([left, right]) => Boolean(left.was) && left.was === right.was,
    touched = openEntities.filter((entity) => entity.moved);
  const olds = new Set(touched.flatMap((entity) => entity.moved.map(([, old]) => old)).filter(Boolean));
  return [
    ["added", touched.flatMap((entity) => linksAmong(entity.mentions)).filter((pair) => !were(pair))],
    [
      "removed",
      [...olds]
        .flatMap((old) => linksAmong(formerMembers().get(old)))
        .filter(([left, right]) => left.entity !== right.entity),
    ],
  ];
}

const movedBy = (old, now) => (byId.get(now)?.mentions ?? []).filter((one) => one.was === old);

// An entity of this run or the last, described by those of its mentions that the change did not bring or take.
function party(id, name, mentions, other) {
  const entity = { id, name, mentions: mentions.length ? mentions : undefined, core: mentions[0] };
  const rivals = [...namesakesOf(entity), ...(other.name === name ? [other] : [])];
  return [
    byId.has(id) ? entityLink(id, nameOf(byId.get(id))) : name ? el("span", { title: id }, name) : el("code", id),
    name && hint(entity, rivals),
  ];
}

function changeItem(change, [old, now, count]) {
  const moved = movedBy(old, now),
    [oldName, before] = data.changes.former[old] ?? [],
    entity = byId.get(now),
    mentions = counted(count, "mention");
  const stayed = (formerMembers().get(old) ?? []).filter((one) => one.entity !== entity),
    met = (entity?.mentions ?? []).filter((one) => one.was !== old);
  const sides = [
    [old, oldName ?? byId.get(old)?.name, change === "merged" ? moved : stayed],
    [now, entity?.name, met.length ? met : moved],
  ];
  const [from, to] = sides.map(
    (side, at) => side[0] && party(...side, { name: sides[1 - at][1], mentions: sides[1 - at][2] }),
  );
  const [title, size] = {
    merged: [
      [from, el("span.muted", " went into "), to],
      entity ? `${number(count)} of now ${counted(entity.size, "mention")}` : mentions,
    ],
    split: [
      [to, el("span.muted", met.length ? " took mentions from " : " came out of "), from],
      before ? `${number(count)} of its ${counted(before, "mention")}` : mentions,
    ],
    created: [now && entityLink(now), mentions],
    gained: [now && entityLink(now), `${mentions} added`],
    lost: [from, `${mentions} removed`],
    changed: [now && entityLink(now), `kept ${mentions}`],
    removed: [from, mentions],
  }[change];
  const key = `${change} ${old} ${now}`,
    line = (one) => el("li", nameOf(one), " ", el("code", one.id), el("span.muted", ` ${opening(gist(one), 90)}`));
  const listed = now &&
    change !== "changed" && [
      paged(key, "ul.moves", moved, line, 4),
      moved.length < count && el("p.note", `This page holds ${number(moved.length)} of these ${mentions}.`),
    ];
  return el(
    "li",
    el(
      ".spread",
      el("b.text", title),
      el("span.muted", size),
      old && moved.length === count && undoButton(key, moved, stayed[0], old),
    ),
    listed,
  );
}

// Puts the mentions back with those that they were with, or by themselves if their entity is gone.
function undoButton(key, moved, companion, old) {
  if (!companion && byId.has(old)) return null;
  const isUndone = intent.steps.has(key),
    onclick = () => (isUndone ? record(key, null) : take({ ...moveStep(moved, null), to: companion?.id, key }));
  return el("button.edit", { id: key, ariaPressed: String(isUndone), onclick }, "Undo this change");
}

function answersCard([what, { count, rows }]) {
  const item = ([left, right, relation]) =>
    el("li", mentionLink(left), el("b", relation === "same" ? " = " : " ≠ "), mentionLink(right));
  const text = (row) => row.flatMap((id) => [id, mentionById.get(id)?.name]);
  const note = [
    `${counted(count, "constraint")} ${what === "applied" ? "came into force" : "ended"} with this run.`,
    cutNote(rows.length, count, "constraints"),
  ];
  return (
    count > 0 &&
    card(
      `Answers ${what}`,
      note,
      filtered(what, "Search these answers", rows, text, (found) => paged(what, "ul.lines", found, item, 10)),
    )
  );
}
