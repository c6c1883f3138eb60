// What the reader has done: each step, and the entities and links that an update will make of them.

function stepText(step) {
  const { objection, freed } = intent.outcomes.get(step.key),
    ids = step.sides ?? [step.mentions, [step.to].filter(isGiven)];
  const parties = ids
    .map((own) => own.map((id) => mentionById.get(id)).filter(Boolean))
    .map((mentions) => mentions.length > 0 && { name: nameOf(mentions[0]), mentions, core: mentions[0] });
  const named = (party, rival) =>
    party ? [quoted(party), hint(party, rival?.name === party.name ? [rival] : []), more(party.mentions)] : "mentions";
  const more = ({ length }) => length > 1 && ` and ${number(length - 1)} more`;
  const [one, other] = [named(...parties), named(parties[1], parties[0])],
    unnamed = freed.filter((row) => !ids.flat().includes(row.id));
  const said = { same: "The same", different: "Different" };
  return [
    step.mentions
      ? ["Moved ", one, " to ", step.to ? ["the entity of ", other] : "a new entity", "."]
      : [said[step.relation] ?? "Not answered", ": ", one, ", and ", other, "."],
    step.strays?.length > 0 && ` In the other group: ${step.strays.join(", ")}.`,
    unnamed.length > 2
      ? ` ${number(unnamed.length)} rows lost their links.`
      : unnamed.map((row) => ` ${quoted(row)} lost its link.`),
    objection
      ? el("span.warning", ` This is left out. ${objection}`)
      : step.relation && !stands(step) && el("span.warning", " A later step has overruled this."),
  ];
}

// The links that the corrections add to the run's, and those that they remove, among the rows that the page holds.
function correctedLinks() {
  const entities = [...intent.corrected.values()],
    sources = [...new Set(entities.flatMap((entity) => entity.sources))];
  return {
    added: entities
      .flatMap((entity) => linksAmong(entity.mentions))
      .filter(([left, right]) => left.entity !== right.entity),
    removed: sources
      .flatMap((entity) => linksAmong(entity.mentions))
      .filter((pair) => !intent.grouping.together(...pair)),
  };
}

function correctionsView() {
  if (!intent.steps.size)
    return empty("There are no corrections yet. Select mentions on an entity's page, or answer under Review.");
  const rows = intendedRows(),
    withdrawn = rows.filter((row) => row[2] === "withdraw").length,
    entities = [...intent.corrected.values()];
  const before = new Set(entities.flatMap((entity) => entity.sources)).size;
  const step = (one) =>
    el(
      "li.spread",
      el("span.text", stepText(one)),
      el("button.edit", { onclick: () => record(one.key, null) }, "Undo this"),
    );
  const entity = (one) =>
    el(
      "li",
      disclosure(
        `result ${one.id}`,
        el("summary.twig", el("b.text", entityLink(one)), el("span.muted", sizeOf(one))),
        () => mentionList(`result ${one.id}`, one.mentions, { length: MEMBERS_SHOWN }),
        "details",
        entities.length <= 4,
      ),
    );
  const made = `The download has ${counted(rows.length - withdrawn, "constraint")}${withdrawn ? `, and withdraws ${number(withdrawn)} now in force` : ""}. `;
  return el(
    ".stack.narrow",
    card(
      "Your steps",
      rows.length
        ? [made, "Apply it with ", command(`--constraints ${constraintsFile(rows)[0]}`)]
        : "They leave the run as it is.",
      paged("steps", "ul.lines.steps", [...intent.steps.values()].reverse(), step, 10),
    ),
    data.links &&
      Object.entries(correctedLinks()).map(
        ([what, pairs]) =>
          pairs.length > 0 && card(`${counted(pairs.length, "link")} ${what}`, null, linkList(what, pairs)),
      ),
    card(
      "The entities after the update",
      entities.length
        ? `${counted(before, "entity becomes", "entities become")} ${number(entities.length)}. Every other entity stays as it is.`
        : "No entity changes.",
      paged("intended", "ul.lines.intended", entities, entity, 20),
    ),
  );
}

const command = (options) => el("code", `coref-spark update RUN ${options} --out NEW_RUN`);
