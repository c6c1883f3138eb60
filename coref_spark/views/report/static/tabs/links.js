// The run of two tables: its links, and the pairs that came nearest to one.

const runLinks = once(() =>
  heldPairs(openEntities.flatMap((entity) => entity.links ?? [])).sort((a, b) => a[2] - b[2]),
);

const possibleMatches = once(() => heldPairs(data.threshold.matches));

function linksView() {
  const { counts, columns } = data.links,
    { added, removed } = correctedLinks();
  const linked = (side) =>
    tile(
      percent(counts[`${side}_linked`], counts[`${side}_rows`]),
      `of ${counted(counts[`${side}_rows`], `${side} row`)} have a link`,
    );
  const corrected =
    added.length + removed.length > 0 &&
    tile(
      number(counts.links + added.length - removed.length),
      el("a", { href: "#corrections" }, "links after your corrections"),
    );
  return [
    el(
      ".tiles",
      tile(number(counts.links), counts.links === 1 ? "link" : "links"),
      corrected,
      linked("left"),
      linked("right"),
    ),
    el(
      ".grid",
      card(
        "Links",
        ["The least sure first. Open one to compare its rows.", cutNote(runLinks().length, counts.links, "links")],
        linkList("links", runLinks(), confidencePill),
      ),
      card(
        "Possible matches",
        [
          "Pairs that the run did not link, the likeliest first.",
          cutNote(possibleMatches().length, data.threshold.misses, "pairs"),
        ],
        linkList("possible matches", possibleMatches(), probabilityPill),
      ),
      card(
        "Columns that were lined up",
        "To change these, link again with --match.",
        table(["Left", "Right", "Lined up by"], columns, "table.records"),
      ),
    ),
  ];
}

// Each item is two mentions, which in a link are a left and a right row, and perhaps a figure, which `pill` shows.
function linkList(key, items, pill) {
  if (!items.length) return empty("There are none.");
  const item = ([left, right, figure]) => linkItem(key, [left, right], isGiven(figure) && pill(figure));
  return filtered(
    key,
    `Search the ${key}`,
    items,
    ([left, right]) => [left, right].flatMap(textsWithId),
    (found) => paged(key, "ul.lines.links", found, item, 20),
  );
}

// In a run of one table, an answer holds for the groups in which the two meet.
function linkItem(key, pair, pill) {
  const isLinked = intent.grouping.together(...pair),
    wasLinked = pair[0].entity === pair[1].entity,
    groups = data.links ? pair.map(alone) : meeting(pair);
  const partners = (one) => entityNow(one).mentions.filter((other) => other.side !== one.side);
  const hasOnePartner = (at) => isGiven(pair[1 - at].ruled?.[UNIQUE]);
  const taken = (one, at) =>
    !isLinked && hasOnePartner(at) && partners(one).map((other) => el("small", `Now linked to ${quoted(other)}`));
  const names = pair.map((one, at) =>
    el(
      "div",
      el("span", nameOf(one)),
      data.links
        ? [ownHint(one), taken(one, at)]
        : el("small.line", groups[at].size > 1 && `and ${number(groups[at].size - 1)} more · `, gist(one)),
    ),
  );
  const changed =
    isLinked !== wasLinked && el("span.tag", data.links ? `link ${isLinked ? "added" : "removed"}` : "corrected");
  const [same, different] = data.links
    ? [wasLinked && isLinked ? "A right link" : "Link them", "Not a link"]
    : ["Same", "Different"];
  const content = () =>
    el(
      ".opened",
      comparison(groups),
      el("p.tools", answerButton(same, groups, "same"), answerButton(different, groups, "different")),
    );
  return el(
    "li",
    disclosure(`${key} ${answerKey(groups)}`, el("summary.twig", pill, el(".text", names), changed), content),
  );
}

function entityLinksCard(entity) {
  const pairs = entity.sources ? linksAmong(entity.mentions) : heldPairs(entity.links ?? []);
  return pairs.length > 0 && card(pairs.length > 1 ? "Links" : "Link", null, linkList("links", pairs, confidencePill));
}

// Where a row has at most one link, entities are not merged: a row of this one is given another partner.
function partnersCard(entity) {
  const offered = (others) =>
    others
      .filter((other) => other !== entity && other.mentions)
      .flatMap((other) => linksAmong([...entity.mentions, ...other.mentions].slice(0, 2 * PAGE)))
      .filter((pair) => !intent.grouping.together(...pair));
  return card(
    "Other partners",
    "A new link replaces the one that it rules out.",
    searched("partners", "Find another to link with", (query) => {
      const near = possibleMatches().filter(
        ([left, right]) => (entityNow(left) === entity) !== (entityNow(right) === entity),
      );
      const pairs = query.trim() ? offered(matches(query)) : near;
      return pairs.length
        ? paged(
            "partners",
            "ul.lines.links",
            pairs,
            ([left, right, probability]) =>
              linkItem("partners", [left, right], isGiven(probability) && probabilityPill(probability)),
            8,
          )
        : empty(query.trim() ? "No row of the other table matches." : "No other row came near.");
    }),
  );
}
