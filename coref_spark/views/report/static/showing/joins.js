// A join between two groups of mentions: who they are, and what speaks for and against it.

const MEMBERS_SHOWN = 8;
const isShown = (join) => join?.sides.every((side) => byId.get(side.entity)?.mentions);
const isMade = ({ sides }) => sides[0].entity === sides[1].entity;

function groupsOf({ sides }) {
  return sides.map(({ entity, first, shown, size, core }) => {
    const { mentions } = byId.get(entity);
    return {
      ...groupOf(mentions.slice(first, first + shown), mentions[core], size),
      isBranch: size < byId.get(entity).size,
    };
  });
}

// `action` makes a button for each mention but the cores.
function groupCards(join, action) {
  const groups = groupsOf(join),
    cards = groups.map((group, side) => groupCard(group, groups[1 - side], (one) => one !== group.core && action(one)));
  return [
    data.records ? [el("section.card", comparisonTable(groups, join.shares)), cards] : el(".grid", cards),
    data.graph && neighboursCard(groups),
  ];
}

function groupCard(group, other, action) {
  const members = [group.core, ...group.mentions.filter((one) => one !== group.core)];
  const sampled = members.length < group.size ? `, of which the page holds ${number(members.length)}` : "";
  const isWhole = group.size === group.entity.size;
  const marks = data.records ? { agreement: agreementWith(other.mentions) } : { decorate: echoOf(other.mentions) };
  return el(
    "section.card.group",
    el("h1", nameOf(group.core)),
    el(
      "p.note",
      `${counted(group.size, "mention")}${sampled}: ${isWhole ? "all" : "part"} of `,
      entityLink(group.entity),
    ),
    mentionList(`group ${group.core.id}`, members, { action, length: MEMBERS_SHOWN, ...marks }),
  );
}

// Underlines the rare words that the other mentions have too.
function echoOf(others) {
  const theirs = new Set(others.flatMap(wordsAround).filter((word) => word.length > 4 && !isCommon(word)));
  return (text) =>
    text.split(/([\p{L}\p{N}]+)/u).map((word, at) => (at % 2 && theirs.has(folded(word)) ? el("u", word) : word));
}

function shareTitle(title) {
  const [, column, aspect] = title.match(/^(.*):(near|names)$/) ?? [];
  if (aspect) return aspect === "near" ? `${column}, beside the name` : "other names in the document";
  return title || "the prior, and the sizes";
}

function evidence(join) {
  const remarks = join.shares
    .filter(([, , remark]) => remark)
    .map(([title, , remark]) => [el("dt", shareTitle(title)), el("dd", remark)]);
  return [
    balance(join.shares.map(([title, share]) => [shareTitle(title), share])),
    remarks.length > 0 && el("dl.cells", remarks),
  ];
}

const verdict = (join) => join.reason.join(" ");
