// The search for entities, and the page of one.

const successors = new Map(data.lineage);
const browser = once(entityBrowser);

function entitiesView(id, query = "") {
  browser().show(id, query);
  return [samplingNote(), browser().node];
}

function entityBrowser() {
  const input = searchBox("Search by name or id"), count = el("p.note", { role: "status" }), results = el(".results"), detail = el(".detail");
  const node = el(".browser", el(".card.finder", input, count, results), detail);
  let found, searched, current;

  function row(entity) {
    return el("a.result", { href: address("entities", entity.id, searched), entity, ariaCurrent: entity === current ? "true" : null },
      el("span.text", el("b", nameOf(entity)), el("small", distinction(entity))),
      el("span.muted", number(entity.size)),
    );
  }

  function search(query) {
    input.value = searched = query;
    found = matches(successors.get(query.trim()) ?? query);
    count.textContent = counted(found.length, "entity", "entities");
    results.replaceChildren(...paged("", found, row));
  }

  // Without an id, the first that was found is shown.
  function show(id, query) {
    if (query !== searched) search(query);
    current = id ? byId.get(successors.get(id) ?? id) : found[0];
    node.classList.toggle("chosen", Boolean(id));
    for (const link of results.querySelectorAll("a")) link.ariaCurrent = link.entity === current ? "true" : null;
    const back = el("a.back", { href: query ? address("search", query) : "#entities" }, query ? "← Results" : "← All entities");
    redraw(detail, [back, id && !byId.has(id) && absence(id), current ? entityDetail(current) : !id && empty("No entity matches.")]);
  }

  // The first letter makes a new entry in the history, so that Back leads to what was shown before the search.
  input.oninput = () => {
    history[location.hash.startsWith("#search") ? "replaceState" : "pushState"](null, "", address("search", input.value));
    show(null, input.value);
  };
  input.addEventListener("keydown", (event) => event.key === "Enter" && results.querySelector("a")?.click());
  return { node, show };
}

function absence(id) {
  const successor = successors.get(id), partly = data.entities.length < data.overview.entities;
  const unknown = partly ? " is not among the entities that this page holds." : " is not an entity of this run.";
  const fate = successor ? [" was merged into ", entityLink(successor), byId.has(successor) ? "." : ", which this page does not hold."]
    : successors.has(id) ? " was removed: none of its mentions is left." : unknown;
  return el("p.notice.absent", { role: "alert" }, el("code", id), fate);
}

function entityDetail(entity) {
  const aliases = entity.aliases && el(".chips", entity.aliases.map((alias) => el("span.chip", alias)),
    entity.more > 0 && el("span.muted", `and ${number(entity.more)} more`));
  const head = el("section.card.head", el("h1", nameOf(entity)), el("p.note", counted(entity.size, "mention"), " · ", el("code", entity.id)), aliases);
  if (!entity.mentions) return [head, empty("This entity's mentions are not in the sample. coref-spark export writes them all.")];
  const doubtfulFirst = [...entity.mentions].sort((a, b) => a.confidence - b.confidence);
  const sampled = doubtfulFirst.length < entity.size ? `A sample of ${number(doubtfulFirst.length)}; a correction holds for these. ` : "";
  const marks = data.records && entity.size > 1 && [" Cells that ", el("span.agrees", "agree"), " with most, and that ", el("span.differs", "differ"), ", are marked."];
  return [head, el(data.records ? ".stack" : ".panes",
    card("Mentions", [sampled, "The least confident first.", marks], mentionList(doubtfulFirst, { action: takeOutButton })),
    el(data.records ? ".grid" : ".stack", doubtfulFirst.length > 1 && treeCard(entity), data.edges && connectionsCard(entity), relatedCard(entity)),
  )];
}

function relatedCard(entity) {
  const row = (other, score) => el("li.twig",
    score !== undefined && scorePill(score, "plain"),
    el("span.text", entityLink(other.id), el("span.muted", ` ${number(other.size)} · `, distinction(other))),
    mergeButton(entity, other),
  );
  const related = entity.related.filter(([id]) => byId.has(id)), input = searchBox("Find another to merge with"), others = el("ul.related");
  input.oninput = () => {
    const found = input.value.trim() ? matches(input.value).filter((other) => other !== entity && other.mentions) : [];
    others.replaceChildren(...found.slice(0, 8).map((other) => row(other)));
  };
  return card("Related entities", related.length > 0 && "What a merge would score, and their sizes.",
    related.length ? el("ul.related", related.map(([id, score]) => row(byId.get(id), score))) : empty("No entity on this page is like this one."),
    input, others);
}
