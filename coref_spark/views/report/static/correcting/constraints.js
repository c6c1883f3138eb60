// The intended grouping as the rows of a constraints file. All rows are true of that one grouping, so none can
// contradict another.

function constraintsOf(grouping, answers) {
  const corrected = grouping.corrected(),
    heads = new Map([...corrected].map(([id, members]) => [id, partsOf(members)[0][0]]));
  const entities = new Set([...corrected.values()].flat().map((one) => one.entity));
  const homes = new Map([...entities].map((entity) => [entity, grouping.home(entity)]));
  const groupAt = (id, entity) => (mentionById.has(id) ? grouping.of(mentionById.get(id)) : homes.get(entity));
  const rows = [...corrected.values()].flatMap(tiesWithin);
  for (const entity of entities) {
    const parts = [...groupBy(entity.mentions, (one) => grouping.of(one)).values()].map(([first]) => first.id);
    for (const [at, part] of parts.entries())
      for (const other of parts.slice(0, at)) rows.push([other, part, "different"]);
    for (const [left, right, relation, rightEntity] of (entity.constraints ?? []).filter((row) =>
      entities.has(byId.get(row[3])),
    )) {
      const ends = [
        [left, groupAt(left, entity)],
        [right, groupAt(right, byId.get(rightEntity))],
      ];
      if ((ends[0][1] === ends[1][1]) === (relation === "same")) continue;
      // A mention that is not shown, and loses its constraint, is told where it stays.
      rows.push(
        [left, right, "withdraw"],
        ...ends.filter(([id]) => !mentionById.has(id)).map(([id, group]) => [heads.get(group), id, "same"]),
      );
    }
  }
  for (const { sides, relation } of answers) rows.push([sides[0][0], sides[1][0], relation]);
  return [...new Map(rows.map((row) => [JSON.stringify([row.slice(0, 2).sort(), row[2]]), row])).values()];
}

// The ids of the members that were in each entity, or in each part of a corrected one, with its head first.
function partsOf(members) {
  const parts = groupBy(members, (one) => partHeads(one.entity).get(one.id) ?? one.entity.core.id);
  return [...parts]
    .map(([head, own]) => own.map((one) => one.id).sort((a, b) => (b === head) - (a === head)))
    .sort((a, b) => b.length - a.length);
}

function tiesWithin(members) {
  const parts = partsOf(members),
    star = ([head, ...others]) => others.map((id) => [head, id, "same"]);
  return [...parts, parts.map(([head]) => head)].flatMap(star);
}

// An id must stay exact, so one that a spreadsheet would run as a formula cannot go into a CSV file.
// `update` drops an apostrophe before such a cell, so an id that has one of its own gets another.
function constraintsFile(given) {
  const rows = given.map((row) => row.map((cell) => cell.replace(/^(?='+(\s*[=+\-@]|[\t\r]))/, "'")));
  if (rows.some((row) => row.some((cell) => /^'*\s*[=+\-@]|[\t\r\n]/.test(cell)))) {
    return ["constraints.jsonl", rows.map(([left, right, relation]) => JSON.stringify({ left, right, relation }))];
  }
  return [
    "constraints.csv",
    ["left,right,relation", ...rows.map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(","))],
  ];
}
