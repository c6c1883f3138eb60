// The edges of a graph, as they stand once its nodes are merged.

const edgesAt = once(() => {
  const found = new Map(), add = (id, edge) => (found.get(id) ?? found.set(id, []).get(id)).push(edge);
  const end = (id, name) => mentionById.get(id)?.entity ?? name ?? id;
  for (const [source, target, relation, sourceName, targetName] of data.edges) {
    add(source, { arrow: "→", relation, other: end(target, targetName) });
    add(target, { arrow: "←", relation, other: end(source, sourceName) });
  }
  return found;
});

const edgesOf = (mentions) => mentions.flatMap((one) => edgesAt().get(one.id) ?? []);
const neighbourLink = (other) => (other.id ? entityLink(other.id) : other);

function connectionsCard(entity) {
  const edges = edgesOf(entity.mentions).filter(({ other, arrow }) => other !== entity || arrow === "→");
  const neighbours = [...tally(edges.map((edge) => edge.other))].sort((a, b) => b[1] - a[1]);
  function item([other]) {
    const relations = tally(edges.filter((edge) => edge.other === other).map(({ arrow, relation }) => `${arrow} ${relation ?? ""}`));
    return el("li",
      el("b", neighbourLink(other)),
      other === entity && el("span.warning", " Two of its own nodes are connected, which may mean that they differ."),
      [...relations].map(([text, count]) => el("p.meta", text, count > 1 && ` ×${count}`)),
    );
  }
  return card("Connections", neighbours.length > 0 && "The edges of its nodes that this page holds, by the entity at the other end.",
    neighbours.length ? paged("ul.lines.connections", neighbours, item, 10) : empty("None of its nodes has an edge."));
}

function neighboursCard(groups) {
  const [one, other] = groups.map((group) => new Set(edgesOf(group.mentions).map((edge) => edge.other)));
  const list = (title, found) => [el("dt", title), el("dd", found.length ? found.slice(0, 12).map((end, at) => [at > 0 && "; ", neighbourLink(end)]) : "nothing")];
  return card("Connected to", null, el("dl.cells",
    list("Both", [...one].filter((end) => other.has(end))),
    list("Only the first", [...one].filter((end) => !other.has(end))),
    list("Only the second", [...other].filter((end) => !one.has(end))),
  ));
}
