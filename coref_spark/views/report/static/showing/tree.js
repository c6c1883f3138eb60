// A tree is drawn as a trunk, which follows the largest child down, and the branches that joined it.
// So a chain of a thousand merges is a flat list, and the indentation never passes the logarithm of the size.

const HELD = 999;

function growTree(entity) {
  const open = [];
  let root,
    at = 0;
  for (const [shown, size, score, core] of entity.tree) {
    const node = { shown, size, score, core: entity.mentions[core ?? at], first: at, children: [] };
    if (open.length) open.at(-1).children.push(node);
    root ??= node;
    if (shown > 1) open.push(node);
    else at += 1;
    while (open.length && open.at(-1).first + open.at(-1).shown === at) open.pop();
  }
  return root;
}

const mentionsUnder = (node) => node.mentions ?? node.core.entity.mentions.slice(node.first, node.first + node.shown);

// The run stores mentions that are tied as one flat list. Here they are in the parts that were merged.
function branchesOf(node) {
  if (node.score < HELD || node.mentions) return node.children;
  const parts = [...groupBy(node.children, ({ core }) => partHeads(core.entity).get(core.id) ?? core.id)];
  const branch = ([head, children]) => {
    const mentions = children.flatMap(mentionsUnder),
      core = mentions.find((one) => one.id === head) ?? mentions[0],
      size = sum(children.map((child) => child.size));
    return children.length > 1 ? { shown: mentions.length, size, score: HELD, core, mentions, children } : children[0];
  };
  return parts.length > 1 ? parts.map(branch) : node.children;
}

// The two branches in which two mentions meet, or else their entities.
function meeting(pair) {
  const { entity } = pair[0];
  if (entity !== pair[1].entity) return pair.map((one) => groupOf(one.entity.mentions, one, one.entity.size));
  let sides = [growTree(entity)];
  do sides = pair.map((one) => sides[0].children.find((child) => mentionsUnder(child).includes(one)));
  while (sides[0] === sides[1]);
  return sides.map((node, at) => groupOf(mentionsUnder(node), pair[at], node.size));
}

function treeCard(entity) {
  return card(
    "Tree",
    "The score of joining each line to those above. Open a line to read it, or to split it off.",
    trunk(growTree(entity)),
  );
}

function trunk(top) {
  const joins = [];
  let node = top;
  while (node.children.length) {
    const [largest, ...others] = [...branchesOf(node)].sort((a, b) => b.size - a.size);
    joins.push(...others.map((branch) => [branch, node.score]));
    node = largest;
  }
  joins.push([node, null]);
  return paged(
    `trunk ${top.core.id} ${top.shown}`,
    "ul.tree",
    joins.reverse(),
    ([branch, score]) => el("li", limb(branch, score)),
    20,
  );
}

function limb(node, score) {
  const own = mentionsUnder(node),
    { core } = node,
    key = `branch ${core.id} ${node.shown}`;
  const tools = () =>
    el(
      "p.tools",
      el("button.edit", { onclick: () => take(moveStep(own, null)) }, "Split this off"),
      selectButton("Select", own),
    );
  const line = (selector, ...label) => el(selector, scorePill(score), el("span.text", label), goldTally(own));
  if (node.shown === 1) {
    const others = el("small.line", node.size > 1 ? `and ${number(node.size - 1)} not shown` : gist(core));
    const summary = line("summary.twig", nameOf(core), others);
    return disclosure(
      key,
      Object.assign(summary, { title: core.id }),
      () => el(".opened", mentionText(core), tools()),
      "details.leaf",
    );
  }
  const summary = line(
    "summary.twig",
    el("b", counted(node.size, "mention")),
    " ",
    nameOf(core),
    el("small.line", traits({ mentions: own }, []).join(", ")),
  );
  return disclosure(key, summary, () => [el(".opened", tools()), trunk(node)]);
}

function goldTally(mentions) {
  const labels = [...tally(mentions.map((one) => one.truth).filter(Boolean))].sort((a, b) => b[1] - a[1]);
  const text = labels.map(([label, count]) => (labels.length > 1 ? `${label} ×${count}` : label)).join(", ");
  return text && el(labels.length > 1 ? "span.labels.warning" : "span.labels", { title: `Gold: ${text}` }, text);
}

function scorePill(score) {
  if (score === null) return el("span.pill.plain", "start");
  if (score >= HELD) return el("span.pill.good", { title: "A constraint or a rule holds this join" }, "held");
  const close = Math.abs(score - data.overview.threshold) < 1;
  return el(`span.pill.${close ? "doubt" : score > data.overview.threshold ? "good" : "bad"}`, signed(score));
}
