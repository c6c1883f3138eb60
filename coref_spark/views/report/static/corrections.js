// What the reader has done: each step, and the entities and links that an update will make of them.

function stepText(step) {
  const { objection, freed } = intent.outcomes.get(step.key);
  const named = (id) => (mentionById.has(id) ? quoted(mentionById.get(id)) : id);
  const some = (ids) => `${named(ids[0])}${ids.length > 1 ? ` and ${number(ids.length - 1)} more` : ""}`;
  const did = step.mentions ? `Moved ${some(step.mentions)} to ${step.to ? `the entity of ${named(step.to)}` : "a new entity"}.`
    : `${{ same: "The same", different: "Different" }[step.relation] ?? "Not answered"}: ${step.sides.map(some).join(", and ")}.`;
  return [
    did,
    step.strays?.length > 0 && ` In the other group: ${some(step.strays)}.`,
    freed.map((one) => ` ${quoted(one)} lost its link.`),
    objection ? el("span.warning", ` This is left out. ${objection}`) : step.relation && !stands(step) && el("span.warning", " A later step has overruled this."),
  ];
}

// The links that the corrections add to the run's, and those that they remove, among the rows that the page holds.
function correctedLinks() {
  const entities = [...intent.corrected.values()], sources = [...new Set(entities.flatMap((entity) => entity.sources))];
  return {
    added: entities.flatMap((entity) => linksAmong(entity.mentions)).filter(([left, right]) => left.entity !== right.entity),
    removed: sources.flatMap((entity) => linksAmong(entity.mentions)).filter((pair) => !intent.grouping.together(...pair)),
  };
}

function correctionsView() {
  if (!intent.steps.size) return empty("There are no corrections yet. Select mentions on an entity's page, or answer under Review.");
  const rows = intendedRows(), withdrawn = rows.filter((row) => row[2] === "withdraw").length, entities = [...intent.corrected.values()];
  const before = new Set(entities.flatMap((entity) => entity.sources)).size;
  const step = (one) => el("li.spread", el("span.text", stepText(one)), el("button.edit", { onclick: () => record(one.key, null) }, "Undo this"));
  const entity = (one) => el("li", disclosure(`result ${one.id}`, el("summary.twig", el("b.text", entityLink(one)), el("span.muted", sizeOf(one))),
    () => mentionList(`result ${one.id}`, one.mentions, { length: MEMBERS_SHOWN }), "details", entities.length <= 4));
  const made = `The download has ${counted(rows.length - withdrawn, "constraint")}${withdrawn ? `, and withdraws ${number(withdrawn)} now in force` : ""}. `;
  return el(".stack.narrow",
    card("Your steps", rows.length ? [made, "Apply it with ", command(`--constraints ${constraintsFile(rows)[0]}`)] : "They leave the run as it is.",
      paged("steps", "ul.lines.steps", [...intent.steps.values()].reverse(), step, 10)),
    data.links && Object.entries(correctedLinks()).map(([what, pairs]) => pairs.length > 0 && card(`${counted(pairs.length, "link")} ${what}`, null, linkList(what, pairs))),
    card("The entities after the update",
      entities.length ? `${counted(before, "entity becomes", "entities become")} ${number(entities.length)}. Every other entity stays as it is.` : "No entity changes.",
      paged("results", "ul.lines.intended", entities, entity, 20)),
  );
}

const command = (options) => el("code", `coref-spark update RUN ${options} --out NEW_RUN`);
