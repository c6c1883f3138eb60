// Answers as the rows of a constraints file. An answer is about two groups, and its rows say so for every member.

const MOST_PAIRS = 2500;

// The mentions that rows tie together or keep apart. It refuses a row that contradicts those before.
class Ties {
  parents = new Map();
  apart = new Map();

  root(id) {
    let top = id;
    while (this.parents.has(top)) top = this.parents.get(top);
    if (top !== id) this.parents.set(id, top);
    return top;
  }

  apartFrom(root) {
    return this.apart.get(root) ?? this.apart.set(root, new Set()).get(root);
  }

  relation(left, right) {
    const one = this.root(left), other = this.root(right);
    return one === other ? "same" : this.apart.get(one)?.has(other) ? "different" : null;
  }

  add(left, right, relation) {
    const known = this.relation(left, right), one = this.root(left), other = this.root(right);
    if (known) return known === relation;
    for (const root of relation === "same" ? this.apartFrom(other) : [other]) {
      this.apartFrom(one).add(root);
      this.apartFrom(root).add(one);
    }
    if (relation === "same") this.parents.set(other, one);
    return true;
  }

  // The first of a group that no other answer has taken out of it.
  speaker(ids) {
    return ids.find((id) => ids.filter((other) => this.relation(id, other) === "different").length <= ids.length / 2) ?? ids[0];
  }
}

// The first pair is the answer itself. Between very large groups, each mention is set against only a few of the other's.
function* pairsOf({ relation, left, right }, ties) {
  const one = ties.speaker(left), other = ties.speaker(right);
  yield [one, other];
  if (relation === "same") {
    yield* left.map((id) => [one, id]);
    yield* right.map((id) => [other, id]);
    return;
  }
  const few = left.length * right.length <= MOST_PAIRS ? Infinity : Math.ceil(MOST_PAIRS / (left.length + right.length));
  for (const id of left) yield* right.slice(0, few).map((theirs) => [id, theirs]);
  for (const id of right) yield* left.slice(0, few).map((theirs) => [theirs, id]);
}

// An answer about fewer mentions overrules one about more, and any answer overrules a constraint in force.
function constraintsOf(answers) {
  const ties = new Ties(), rows = [], contradicting = [], size = ({ left, right }) => left.length + right.length;
  for (const answer of [...answers].sort((a, b) => size(a) - size(b) || a.time - b.time)) {
    const pairs = [...pairsOf(answer, ties)], known = ties.relation(...pairs[0]);
    if (known && known !== answer.relation) contradicting.push(answer);
    else for (const pair of pairs) if (!ties.relation(...pair) && ties.add(...pair, answer.relation)) rows.push([...pair, answer.relation]);
  }
  const withdrawn = data.constraints.filter((row) => !ties.add(...row)).map(([left, right]) => [left, right, "withdraw"]);
  return { rows: [...withdrawn, ...rows], contradicting, withdrawn: withdrawn.length };
}

// An id must stay exact, so one that a spreadsheet would run as a formula cannot go into a CSV file.
function constraintsFile(rows) {
  if (rows.some((row) => row.some((cell) => /^\s*[=+\-@]|[\t\r\n]/.test(cell)))) {
    return ["constraints.jsonl", rows.map(([left, right, relation]) => JSON.stringify({ left, right, relation }))];
  }
  return ["constraints.csv", ["left,right,relation", ...rows.map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(","))]];
}
