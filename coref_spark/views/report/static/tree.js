// A tree is drawn as a trunk, which follows the largest child down, and the branches that joined it.
// So a chain of a thousand merges is a flat list, and the indentation never passes the logarithm of the size.

const HELD = 999;

function growTree(entity) {
  const open = [];
  let root, leaves = 0;
  for (const [shown, size, score] of entity.tree) {
    const node = { shown, size, score, first: leaves, children: [] };
    if (open.length) open.at(-1).children.push(node);
    root ??= node;
    if (shown > 1) open.push(node);
    else leaves += 1;
    while (open.length && open.at(-1).first + open.at(-1).shown === leaves) open.pop();
  }
  return root;
}

function trunk(top, mentions, point) {
  const joins = [];
  let node = top;
  while (node.children.length) {
    const [largest, ...others] = [...node.children].sort((a, b) => b.size - a.size);
    joins.push(...others.map((branch) => [branch, node.score]));
    node = largest;
  }
  joins.push([node, null]);
  return paged("ul.tree", joins.reverse(), ([branch, score]) => el("li", limb(branch, score, mentions, point)));
}

function limb(node, score, mentions, point) {
  const own = mentions.slice(node.first, node.first + node.shown);
  if (node.shown === 1) {
    const others = el("span.muted", node.size > 1 ? ` and ${number(node.size - 1)} not shown` : ` ${gist(own[0])}`);
    return el("button.twig", { onclick: () => point(own[0]), title: own[0].id }, scorePill(score), el("span.text", nameOf(own[0].name), others));
  }
  const names = [...new Set(own.map((one) => nameOf(one.name)))].slice(0, 3);
  const label = el("span.text", el("b", counted(node.size, "mention")), el("span.muted", ` ${names.length > 1 ? names.join("; ") : gist(own[0]) || names[0]}`));
  const branch = el("details", el("summary.twig", scorePill(score), label));
  branch.addEventListener("toggle", () => branch.append(...trunk(node, mentions, point)), { once: true });
  return branch;
}

function scorePill(score, below = "bad") {
  if (score === null) return el("span.pill.plain", "start");
  if (score >= HELD) return el("span.pill.good", { title: "A constraint holds this join" }, "held");
  const close = Math.abs(score - data.overview.threshold) < 1;
  return el(`span.pill.${close ? "doubt" : score > data.overview.threshold ? "good" : below}`, signed(score));
}
