// The run's rules about columns, and why a grouping would break one.

// Under each rule, two values `clash` if they have the same `key`.
const RULES = {
  unique: {
    key: ({ group, value }) => [group, value],
    clash: () => true,
    says: (both, _, side) =>
      `${both} are both rows of the ${side} table, and this run was told that it has no duplicates.`,
  },
  distinct: {
    key: ({ group, value }) => [group, value],
    clash: () => true,
    says: (both, column) =>
      `${both} have the same ${column}, and this run's rule is that no two mentions of an entity do.`,
  },
  agree: {
    key: ({ group }) => [group],
    clash: (one, other) => one.value !== other.value,
    says: (both, column) => `${both} differ in ${column}, and this run's rule is that an entity has only one.`,
  },
  identifies: {
    key: ({ value }) => [value],
    clash: (one, other) => one.group !== other.group,
    says: (both, column) =>
      `${both} are tied by their ${column}, and this run's rule is that mentions which share one are one entity.`,
  },
};

function objectionTo(grouping, groups) {
  const mentions = groups.flatMap((id) => grouping.members(id)),
    entities = [...new Set(mentions.map((one) => one.entity))];
  const locked = entities.find((entity) => entity.locked);
  if (locked)
    return `${quoted(locked)} is bound by more constraints and rules than this page can check. Correct it with a constraints file.`;
  const shown = mentions.flatMap((one) =>
    (one.ruled ?? []).map((value, rule) => ({ rule, value, one, entity: one.entity, group: grouping.of(one) })),
  );
  const hidden = entities
    .filter((entity) => entity.hidden)
    .flatMap((entity) => {
      const group = grouping.home(entity);
      return entity.hidden.map(([rule, value]) => ({ rule, value, entity, group }));
    });
  const firsts = new Map();
  for (const found of [...shown, ...hidden].filter(({ value }) => isGiven(value))) {
    const [name, column] = data.rules[found.rule],
      { key, clash, says } = RULES[name],
      id = [found.rule, ...key(found)].join(" ");
    const first = firsts.get(id);
    if (!first) firsts.set(id, found);
    else if (clash(first, found))
      return says([first, found].map(bearer).join(" and "), column, first.one?.side ?? "same");
  }
}

const bearer = ({ one, entity }) =>
  one ? `${quoted(one)} (${one.id})` : `a mention of ${quoted(entity)} that is not shown`;
