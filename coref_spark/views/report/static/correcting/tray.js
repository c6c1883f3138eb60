// The bar at the foot of the page: the mentions that are selected and where to move them, and the last step.

const selection = new Set();

function select(mentions, wanted = true) {
  for (const one of mentions) wanted ? selection.add(one) : selection.delete(one);
  for (const box of document.querySelectorAll("input.select")) box.checked = selection.has(box.mention);
  refusal = null;
  showTray();
}

function selectBox(one) {
  const onchange = ({ target }) => select([one], target.checked);
  return el("input.select", {
    type: "checkbox",
    ariaLabel: `Select ${one.id}`,
    checked: selection.has(one),
    mention: one,
    onchange,
  });
}

const selectButton = (label, mentions) => el("button.edit", { onclick: () => select(mentions) }, label);

// Without a target, they become a new entity.
function moveSelection(target) {
  const mentions = [...selection],
    now = entityNow(mentions[0]);
  if (
    mentions.every((one) => entityNow(one) === now) &&
    (target ? target === now : mentions.length === now.mentions.length)
  ) {
    refusal = target ? "They are there already." : "They are an entity by themselves already.";
    showTray();
  } else if (take(moveStep(mentions, target))) select(mentions, false);
}

// A dialogue that lists the likely targets, finds any other, and says which of them the run's rules bar.
function chooseTarget() {
  const mentions = [...selection],
    input = searchBox("target", "Search for an entity", ""),
    list = el("ul.lines");
  const related = [...new Set(mentions.map((one) => one.entity))].flatMap((entity) =>
    entity.related.map(([id]) => byId.get(id)?.core),
  );
  const likely = [
    ...[...intent.corrected.values()].reverse(),
    ...[...mentions, ...related].filter(Boolean).map(entityNow),
  ];
  const dialog = el(
    "dialog.card",
    { ariaLabel: "Move to", onclose: () => dialog.remove() },
    el(
      ".spread",
      el("h2", `Move ${counted(mentions.length, "mention")} to`),
      el("button.edit", { onclick: () => dialog.close() }, "Cancel"),
    ),
    input,
    list,
  );
  function item(entity) {
    const { objection } = attempt(intent.grouping, moveStep(mentions, entity)),
      onclick = () => (dialog.close(), moveSelection(entity));
    return el(
      "li",
      el("button.result", { disabled: Boolean(objection), onclick }, resultText(entity, input.value)),
      objection && el("p.warning", objection),
    );
  }
  input.oninput = () => {
    const found = [...new Set(input.value.trim() ? matches(input.value) : likely)];
    const targets = found.filter((entity) => entity.mentions && mentions.some((one) => entityNow(one) !== entity));
    redraw(list, [
      targets.slice(0, 20).map(item),
      targets.length > 20 && el("li.muted", `${number(targets.length - 20)} more match. Type more to narrow them.`),
    ]);
  };
  input.oninput();
  document.body.append(dialog);
  dialog.showModal();
  input.focus();
}

function showTray() {
  const tray = document.getElementById("tray");
  redraw(tray, [
    refusal && el(".bar", el("p.warning", { role: "alert" }, el("b", "That cannot be done. "), refusal)),
    selection.size > 0 && selectionBar(),
    intent.steps.size > 0 && stepsBar(),
  ]);
  document.body.style.setProperty("--tray", `${tray.offsetHeight}px`);
}

function selectionBar() {
  const entities = new Set([...selection].map(entityNow)).size;
  return el(
    ".bar",
    el(
      "p.text",
      el("b", `${counted(selection.size, "mention")} selected`),
      entities > 1 && `, in ${number(entities)} entities`,
    ),
    el("button.action", { id: "to-new", onclick: () => moveSelection(null) }, "Move to a new entity"),
    el("button.action", { id: "to-other", onclick: chooseTarget }, "Move to…"),
    el("button.action", { id: "clear", onclick: () => select([...selection], false) }, "Clear"),
  );
}

function stepsBar() {
  const last = [...intent.steps.values()].at(-1),
    failed = [...intent.outcomes.values()].filter(({ objection }) => objection).length;
  return el(
    ".bar",
    el(
      "p.text",
      { role: "status" },
      el("a", { href: "#corrections" }, `${counted(intent.steps.size, "step")}: see the result`),
      failed > 0 && el("span.warning", ` · ${number(failed)} can no longer be taken`),
      unsaved.size > 0 && el("span.warning", " · This browser does not keep them. Download before you leave."),
      el("small.last", stepText(last)),
    ),
    el("button.action", { id: "undo", onclick: () => record(last.key, null) }, "Undo"),
    el(
      "button.action",
      { id: "download", disabled: !intendedRows().length, onclick: download },
      "Download constraints",
    ),
  );
}

addEventListener("resize", showTray);
