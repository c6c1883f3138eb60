// The edges of a graph, as they stand once its nodes are merged.

const edgesAt = once(() =>
  groupBy(
    openEntities.flatMap((entity) => entity.edges),
    ([node]) => node,
  ),
);

// The `neighbour` is an entity, or the name of a node that the page does not hold.
function edgesOf(mentions) {
  return mentions.flatMap((one) =>
    (edgesAt().get(one.id) ?? []).map(([, id, arrow, relation, name]) => {
      const other = mentionById.get(id);
      return { one, other, arrow, relation, neighbour: other ? entityNow(other) : (name ?? id) };
    }),
  );
}

const neighbourName = (neighbour) => (neighbour.id ? nameOf(neighbour) : neighbour);
const neighbourLink = (neighbour) => (neighbour.id ? entityLink(neighbour) : neighbour);
const hasAllEdges = (entity) => entity.edges.length === entity.degree && entity.mentions.length === entity.size;

function connectionsCard(entity) {
  const sources = entity.sources ?? [entity],
    isSecondEnd = ({ one, other, neighbour }) => neighbour === entity && one.id > other.id;
  const edges = edgesOf(entity.mentions).filter((edge) => !isSecondEnd(edge)),
    nodesOf = (own) => new Set(own.map((edge) => edge.one)).size;
  const neighbours = [...groupBy(edges, (edge) => edge.neighbour)].sort(
    ([, a], [, b]) => nodesOf(b) - nodesOf(a) || b.length - a.length,
  );
  const line = ({ one, other, arrow, relation }) =>
    el(
      "p.edge",
      el("b", nameOf(one), ` ${arrow || "—"} `, other ? nameOf(other) : ""),
      " ",
      relation && cellText(relation),
    );
  const item = ([neighbour, own]) =>
    el(
      "li",
      el("b", neighbourLink(neighbour)),
      neighbour === entity
        ? own.some(({ one, other }) => one !== other) &&
            el("span.warning", " Two of its own nodes are connected, which may mean that they differ.")
        : nodesOf(own) > 1 && el("span.tag", `shared by ${nodesOf(own)} of its nodes`),
      paged(`edges ${neighbour.id ?? neighbour}`, "", own, line, 4),
    );
  const text = ([neighbour, own]) => [neighbourName(neighbour), ...own.map((edge) => edge.relation)];
  const held = cutNote(
    sum(sources.map((one) => one.edges.length)),
    sum(sources.map((one) => one.degree)),
    "edges of the nodes shown",
  );
  return card(
    "Connections",
    (edges.length > 0 || held) && [`${counted(edges.length, "edge")}, by the entity at the other end.`, held],
    edges.length
      ? filtered("edges", "Search the connections", neighbours, text, (found) =>
          paged("edges", "ul.lines.connections", found, item, 10),
        )
      : !held &&
          empty(sources.every(hasAllEdges) ? "None of its nodes has an edge." : "None of the nodes shown has an edge."),
  );
}

// The model also counts neighbours that have one name, though they are different entities.
function neighboursCard(groups) {
  const [one, other] = groups.map((group) => [...new Set(edgesOf(group.mentions).map((edge) => edge.neighbour))]);
  const names = (ends) => new Set(ends.map((end) => folded(neighbourName(end)))),
    shared = [names(other), names(one)];
  const [own, theirs] = [one, other].map((ends, side) =>
    ends.filter((end) => !shared[side].has(folded(neighbourName(end)))),
  );
  const list = (title, found) =>
    found.length > 0 && [
      el("dt", title),
      el(
        "dd",
        paged(title, ".chips", found, (end) => el("span.chip", neighbourLink(end)), 12),
      ),
    ];
  const isWhole = groups.every(({ entity }) => hasAllEdges(entity));
  return card(
    "Connected to",
    isWhole
      ? !one.length && !other.length && "Neither has an edge."
      : "By the edges that this page holds, which are not all.",
    el(
      "dl.cells",
      list(
        "Both",
        one.filter((end) => other.includes(end)),
      ),
      list(
        "One of this name each",
        one.filter((end) => !other.includes(end) && !own.includes(end)),
      ),
      list("Only the first", own),
      list("Only the second", theirs),
    ),
  );
}
