// The search for entities, and the page of one.

function entitiesView(id, query = "") {
  const input = searchBox("finder", "Search names, cells and ids", query),
    found = el(".found"),
    detail = el(".detail");
  const node = el(id ? ".browser.chosen" : ".browser", el(".card.finder", input, found), detail);

  // Without an id, the first that was found is shown.
  function show() {
    const entities = matches(query),
      current = id ? entityAt(id) : entities[0];
    const row = (entity) =>
      el(
        "a.result",
        {
          id: `result ${entity.id}`,
          href: address("entities", entity.id, query),
          ariaCurrent: entity === current ? "true" : null,
        },
        resultText(entity, query),
      );
    const results = el(".results", paged(`results ${query}`, "", entities, row));
    results.dataset.scroll = `results ${query} scroll`;
    redraw(found, [el("p.note", { role: "status" }, counted(entities.length, "entity", "entities")), results]);
    const back = el(
      "a.back",
      { href: query ? address("search", query) : "#entities" },
      query ? "← Results" : "← All entities",
    );
    redraw(detail, [
      back,
      id && current?.id !== id && absence(id, current),
      current ? entityDetail(current) : !id && empty("No entity matches."),
    ]);
  }

  // The first letter makes a new entry in the history, so that Back leads to what was shown before the search.
  input.oninput = () => {
    [id, query] = [null, input.value];
    history[location.hash.startsWith("#search") ? "replaceState" : "pushState"](null, "", address("search", query));
    enterPlace();
    node.classList.remove("chosen");
    show();
  };
  input.addEventListener("keydown", (event) => event.key === "Enter" && found.querySelector("a")?.click());
  show();
  return [samplingNote(), node];
}

// What an id now leads to, after the run's updates and the reader's corrections.
function entityAt(id) {
  const entity = byId.get(successors.get(id) ?? id);
  return intent.corrected.get(entity?.id ?? id) ?? (entity?.core ? entityNow(entity.core) : entity);
}

function absence(id, current) {
  const successor = successors.get(id),
    partly = data.entities.length < data.overview.entities;
  const unknown = partly ? " is not among the entities that this page holds." : " is not an entity of this run.";
  const fate = successor
    ? [
        el("code", id),
        " was merged into ",
        entityLink(successor),
        byId.has(successor) ? "." : ", which this page does not hold.",
      ]
    : current
      ? `You have moved the mentions of ${quoted(byId.get(id))} here.`
      : id.startsWith("new ")
        ? "That entity came of a step that has been undone."
        : [el("code", id), successors.has(id) ? " was removed: none of its mentions is left." : unknown];
  return el("p.notice.absent", { role: "alert" }, fate);
}

function entityDetail(entity) {
  const aliases =
    entity.aliases?.length > 0 &&
    el(
      ".chips",
      entity.aliases.map((alias) => el("span.chip", alias)),
      entity.more > 0 && el("span.muted", `and ${number(entity.more)} more`),
    );
  const head = el(
    "section.card.head",
    el("h1", nameOf(entity)),
    el("p.note", sizeOf(entity), " · ", entity.sources ? "as you have corrected it" : el("code", entity.id)),
    aliases,
  );
  if (!entity.mentions)
    return [head, empty("This entity's mentions are not in the sample. coref-spark export writes them all.")];
  const hasTree = !entity.sources && entity.mentions.length > (entity.links ? 2 : 1);
  const others = [
    data.graph && connectionsCard(entity),
    companyCard(entity),
    hasTree && treeCard(entity),
    relatedCard(entity),
  ];
  if (data.records)
    return [
      head,
      mentionsCard(entity),
      partsCard(entity),
      entityLinksCard(entity),
      el(hasOneLink ? ".stack" : ".grid", others),
    ];
  return [
    head,
    el(
      ".panes",
      el(".stack", partsCard(entity), mentionsCard(entity), entityLinksCard(entity), documentsCard(entity)),
      el(".stack", others),
    ),
  ];
}

function mentionsCard(entity) {
  const mentions = [...entity.mentions].sort((a, b) => a.confidence - b.confidence),
    agreement = data.records && agreementWithin(mentions);
  const sampled =
    mentions.length < entity.size &&
    `A sample of ${number(mentions.length)}; the others follow the branch that they hang on. `;
  const note = [
    sampled,
    "Select any to move them.",
    !entity.sources && !entity.links && " The least confident are first.",
    data.records && mentions.length > 1 && legend(),
    cutNote(data.columns.length, data.width, "columns"),
  ];
  return card(
    "Mentions",
    note,
    filtered(`mentions ${entity.id}`, "Search these mentions", mentions, textsWithId, (found) => [
      found.length > 1 && el("p.tools", selectButton(`Select all ${number(found.length)}`, found)),
      mentionList(`mentions ${entity.id}`, found, { agreement, length: 20 }),
    ]),
  );
}

// Where the reader has put the other mentions of this entity, or what the last update brought to it.
function partsCard(entity) {
  if (entity.sources) {
    const others = [...new Set(entity.sources.flatMap((source) => source.mentions.map(entityNow)))].filter(
      (other) => other !== entity,
    );
    return (
      others.length > 0 &&
      card(
        "You have parted it from",
        null,
        paged(
          "parts",
          "ul.lines",
          others,
          (other) => el("li.spread", el("span.text", entityLink(other)), el("span.muted", sizeOf(other))),
          5,
        ),
      )
    );
  }
  const arrivals = (data.changes?.kinds ?? [])
    .filter(({ change }) => ["merged", "split"].includes(change))
    .flatMap(({ change, rows }) => rows.filter(([, now]) => now === entity.id).map((row) => changeItem(change, row)));
  return arrivals.length > 0 && card("In the last update", null, el("ul.lines", arrivals));
}

function relatedCard(entity) {
  if (hasOneLink) return partnersCard(entity);
  const merge = (other) =>
    el(
      "button.edit",
      {
        onclick: () =>
          take(entity.size < other.size ? moveStep(entity.mentions, other) : moveStep(other.mentions, entity)),
      },
      "Merge",
    );
  const row = ([other, probability]) =>
    el(
      "li.twig",
      isGiven(probability) && probabilityPill(probability),
      el(
        "span.text",
        entityLink(other, nameOf(other)),
        el("small", `${sizeOf(other)} · ${opening(distinction(other), 90)}`),
      ),
      other.mentions && merge(other),
    );
  // A probability is of two entities as the run has them.
  const near = (entity.sources ?? [entity])
    .flatMap((source) => source.related)
    .map(([id, probability]) => [entityAt(id), probability])
    .filter(([other]) => other && other !== entity);
  const related = new Map(
    near.map(([other, probability]) => [other, entity.sources || other.sources ? null : probability]),
  );
  for (const other of namesakesOf(entity)) related.set(other, related.get(other));
  const note =
    [...related.values()].some(isGiven) &&
    "The nearest, with the probability of the likeliest join between the two; then its namesakes.";
  return card(
    "Related entities",
    note,
    searched("related", "Find another to merge with", (query) => {
      const found = query.trim()
        ? matches(query)
            .filter((other) => other !== entity)
            .map((other) => [other])
        : [...related];
      return found.length
        ? paged("related", "ul.related", found, row, 8)
        : empty(query.trim() ? "No other entity matches." : "No entity on this page came near this one.");
    }),
  );
}
