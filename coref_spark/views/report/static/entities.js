const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const entityGist = (entity) => entity.mentions && gist(mention(entity.mentions[0]));
let browser;

function entitiesView(id, query) {
  browser ??= entityBrowser();
  if (query !== undefined) browser.search(query);
  browser.open(byId.get(id));
  return [samplingNote(), browser.node];
}

function entityBrowser() {
  const index = data.entities.map((entity) => ({ entity, names: [entity.name ?? "", ...(entity.aliases ?? [])].map(folded) }));
  const input = el("input", { type: "search", placeholder: "Search by name or id", ariaLabel: "Search by name or id" });
  const count = el("p.note", { role: "status" }), results = el(".results"), detail = el(".detail");
  const node = el(".browser", el(".card.finder", input, count, results), detail);
  let found = [], current;

  function row(entity) {
    const hint = entity.aliases?.join("; ") ?? entityGist(entity);
    return el("a.result", { href: `#entities/${entity.id}`, ariaCurrent: entity === current ? "true" : null },
      el("span.text", el("b", nameOf(entity.name)), hint && el("small", hint)),
      el("span.muted", number(entity.size)),
    );
  }

  function search(query) {
    input.value = query;
    found = matches(index, query.trim());
    count.textContent = counted(found.length, "entity", "entities");
    results.replaceChildren(...paged("", found, row));
  }

  function open(entity) {
    current = entity ?? found[0];
    node.classList.toggle("opened", Boolean(entity));
    for (const link of results.querySelectorAll("a")) link.ariaCurrent = link.hash === `#entities/${current?.id}` ? "true" : null;
    detail.replaceChildren(...(current ? entityDetail(current) : [empty("No entity to show.")]));
  }

  input.oninput = () => search(input.value);
  input.addEventListener("keydown", (event) => event.key === "Enter" && results.querySelector("a")?.click());
  search("");
  return { node, search, open };
}

// Whole names and ids first, then names that hold every word.
function matches(index, query) {
  if (!query) return data.entities;
  const whole = folded(query), words = whole.split(/\s+/), exact = [], partial = [];
  for (const { entity, names } of index) {
    if (names.includes(whole) || entity.id === query || entity.mentions?.some((own) => mention(own).id === query)) exact.push(entity);
    else if (names.some((name) => words.every((word) => name.includes(word)))) partial.push(entity);
  }
  return exact.concat(partial);
}

function entityDetail(entity) {
  const aliases = entity.aliases && el(".chips", entity.aliases.map((alias) => el("span.chip", alias)),
    entity.more > 0 && el("span.muted", `and ${number(entity.more)} more`));
  const head = el("section.card.head",
    el("a.back", { href: "#entities" }, "← All entities"),
    el("h1", nameOf(entity.name)),
    el("p.note", counted(entity.size, "mention"), " · ", el("code", entity.id)),
    aliases,
  );
  if (!entity.mentions) return [head, empty("This entity's mentions are not in the sample. coref-spark export writes them all.")];
  const mentions = entity.mentions.map(mention), items = new Map();
  const doubtfulFirst = [...mentions].sort((a, b) => a.confidence - b.confidence);
  const [list, more] = paged("ul.mentions", doubtfulFirst, (one) => items.set(one, mentionItem(one)).get(one));

  function point(one) {
    while (!items.has(one)) more.click();
    list.querySelector(".pointed")?.classList.remove("pointed");
    items.get(one).classList.add("pointed");
    items.get(one).scrollIntoView({ block: "nearest" });
  }

  const sampled = mentions.length < entity.size ? `A sample of ${number(mentions.length)}. ` : "";
  return [head, el(".panes",
    card("Mentions", `${sampled}The least confident first.`, list, more),
    el(".stack", mentions.length > 1 && treeCard(entity, mentions, point), relatedCard(entity)),
  )];
}

function mentionItem(one) {
  const cells = one.cells.map((cell, at) => cell && el("span", el("i", `${data.columns[at]} `), cell));
  const tone = one.confidence < 0.5 ? "bad" : one.confidence < 0.8 ? "doubt" : "good";
  return el("li",
    el(".text", passage(one), el("p.meta", el("code", one.id), cells, one.truth && el("span.truth", el("i", "gold "), one.truth))),
    el(`span.pill.${tone}`, { title: "Confidence" }, one.confidence.toFixed(2)),
  );
}

function treeCard(entity, mentions, point) {
  const root = el("details.root", { open: true }, el("summary.twig", el("b", counted(entity.size, "mention"))), trunk(growTree(entity), mentions, point));
  return card("Tree", "The score of joining each line to those above.", root);
}

function relatedCard(entity) {
  const rows = entity.related.filter(([id]) => byId.has(id)).map(([id, score]) =>
    el("li.twig",
      scorePill(score, "plain"),
      el("span.text", entityLink(id), " ", el("span.muted", entityGist(byId.get(id)))),
      el("span.muted", number(byId.get(id).size)),
    ));
  return card("Related entities", rows.length > 0 && "What a merge would score, and their sizes.",
    rows.length ? el("ul.related", rows) : empty("No entity on this page has a similar name."));
}
