// The grouping that the reader intends: the run's entities, after each of their steps in turn.
//
// A step is a move, { mentions, to }, of some mentions to the group of the mention `to` or else to a new one. Or it is
// an answer, { sides, relation, strays }, about two groups. Each side is a list of ids, with its core first. If one is
// a `branch` of another entity than the other's, then it alone goes over.

const UNIQUE = data.rules.findIndex(([rule]) => rule === "unique");

class Grouping {
  // The id of the group of each mention that has left its entity. An entity's own group has its id.
  moved;

  constructor(before) {
    this.moved = new Map(before?.moved);
  }

  of(one) {
    return this.moved.get(one) ?? one.entity.id;
  }

  together(one, other) {
    return this.of(one) === this.of(other);
  }

  members(id) {
    const stayed = byId.get(id)?.mentions?.filter((one) => !this.moved.has(one)) ?? [];
    return [...stayed, ...[...this.moved.keys()].filter((one) => this.moved.get(one) === id)];
  }

  // The group that has most of an entity. Rules and constraints on its mentions that are not shown hold there.
  home(entity) {
    return commonest(entity.mentions.map((one) => this.of(one)));
  }

  put(mentions, id) {
    for (const one of mentions) id === one.entity.id ? this.moved.delete(one) : this.moved.set(one, id);
  }

  // A row of a table without duplicates takes the place of that table's row in a link.
  bring(mentions, id, key) {
    const arriving = mentions.filter((one) => this.of(one) !== id),
      staying = this.members(id).filter((one) => !mentions.includes(one));
    const tables = new Set(arriving.map((one) => one.ruled?.[UNIQUE]).filter(isGiven));
    const displaced = staying.filter((one) => tables.has(one.ruled?.[UNIQUE]));
    this.put(arriving, id);
    if (displaced.length === 1 && staying.length > 1) this.put(displaced, `new ${key} ${displaced[0].id}`);
  }

  // The grouping one step later.
  after({ key, mentions, to, sides, relation, branch, strays }) {
    const next = new Grouping(this),
      named = (ids) => ids.map((id) => mentionById.get(id));
    if (mentions) next.bring(named(mentions), to ? this.of(mentionById.get(to)) : `new ${key}`, key);
    else next.answer(sides.map(named), relation, branch, named(strays), key);
    return next;
  }

  answer(sides, relation, branch, strays, key) {
    const cores = sides.map(([core]) => core),
      withCore = (side) => side.filter((one) => this.together(one, side[0]));
    if (relation === "same" && hasOneLink && cores[0].side !== cores[1].side) {
      const [left, right] = cores[0].side === "left" ? sides : [...sides].reverse();
      this.bring(
        withCore(left).filter((one) => one.side === "left"),
        this.of(right[0]),
        key,
      );
    } else if (relation === "same" && branch >= 0) {
      this.bring(withCore(sides[branch]), this.of(cores[1 - branch]), key);
    } else if (relation === "same") {
      const [smaller, larger] = cores.map((core) => this.members(this.of(core))).sort((a, b) => a.length - b.length);
      this.put(smaller, this.of(larger[0]));
    } else if (relation === "different" && this.together(...cores)) {
      const alike = ([core]) => this.members(this.of(core)).filter((one) => one.side === core.side).length;
      this.put(withCore([...sides].sort((a, b) => a.length - b.length || alike(b) - alike(a))[0]), `new ${key}`);
    }
    for (const one of strays) this.bring([one], this.of(cores[sides[0].includes(one) ? 1 : 0]), key);
  }

  // The mentions that are in another group than they were `before`.
  movedSince(before) {
    return [...new Set([...this.moved.keys(), ...before.moved.keys()])].filter(
      (one) => this.of(one) !== before.of(one),
    );
  }

  // The rows that had a link `before`, and have none now.
  freedSince(before) {
    const unlinked = (grouping, id) => new Set(grouping.members(id).map((one) => one.side)).size < 2;
    const linked = [...new Set(this.movedSince(before).map((one) => before.of(one)))].filter(
      (id) => !unlinked(before, id),
    );
    const groups = groupBy(
      linked.flatMap((id) => before.members(id)),
      (one) => this.of(one),
    );
    return [...groups].filter(([id]) => unlinked(this, id)).flatMap(([, rows]) => rows);
  }

  // The groups that hold any mention of the entities of these.
  around(mentions) {
    const entities = new Set(mentions.map((one) => one.entity));
    return [...new Set([...entities].flatMap((entity) => entity.mentions.map((one) => this.of(one))))];
  }

  // The members of each group that is not an entity of the run, by its id.
  corrected() {
    return new Map(
      this.around([...this.moved.keys()])
        .map((id) => [id, this.members(id)])
        .filter(([, members]) => !isEntity(members)),
    );
  }

  // An entity that has come to be whole and by itself again takes its id back.
  restoreIds() {
    for (const entity of new Set([...this.moved.keys()].map((one) => one.entity))) {
      const id = this.of(entity.core);
      if (!isEntity(this.members(id))) continue;
      this.put(this.members(entity.id), id);
      this.put(entity.mentions, entity.id);
    }
    return this;
  }
}

const isEntity = (members) =>
  members.length === members[0].entity.mentions.length && members.every((one) => one.entity === members[0].entity);

// The grouping after a step, or the `objection` that `update` would have to it.
function attempt(before, step) {
  if (!(step.sides?.flat() ?? [...step.mentions, step.to].filter(isGiven)).every((id) => mentionById.has(id))) {
    return { objection: "It names mentions that this page does not hold." };
  }
  const after = before.after(step),
    objection = objectionTo(after, after.around(after.movedSince(before)));
  return objection ? { objection } : { after };
}

// The grouping after all the steps that can be taken, and the outcome of each.
function replay(steps) {
  let grouping = new Grouping();
  const outcomes = new Map();
  for (const step of steps) {
    const { after, objection } = attempt(grouping, step);
    outcomes.set(step.key, { objection, freed: after && data.links ? after.freedSince(grouping) : [] });
    grouping = after ?? grouping;
  }
  return { grouping: grouping.restoreIds(), outcomes };
}
