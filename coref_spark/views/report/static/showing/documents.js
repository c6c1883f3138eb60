// An entity's documents with their mentions marked, and the entities that it most often appears with.

const DOCUMENT = data.columns.findIndex(([, kind]) => kind === "doc_id"),
  OVERLAP = 20;
const inReadingOrder = new Intl.Collator("en", { numeric: true }).compare;
const mentionsIn = once(() =>
  groupBy(
    [...allMentions].sort((a, b) => inReadingOrder(a.id, b.id)),
    (one) => one.cells[DOCUMENT],
  ),
);

// The passages of a document's mentions, joined where they overlap. Each piece has the places of its `marks`.
function stitched(mentions) {
  const pieces = [];
  for (const one of mentions) {
    const before = one.before.replace(/^…/, ""),
      text = before + one.at + one.after.replace(/…$/, "");
    let piece = pieces.at(-1),
      start = piece ? overlapOf(piece.text, text) : -1;
    if (start < 0) pieces.push((piece = { text: "", marks: [], isCut: before !== one.before }));
    start = Math.max(start, 0);
    if (start + text.length > piece.text.length)
      Object.assign(piece, { text: piece.text.slice(0, start) + text, goesOn: one.after.endsWith("…") });
    if (one.at) piece.marks.push([start + before.length, one]);
  }
  return pieces;
}

// Where `text` starts within `whole`, past whose end it may go on, or -1.
function overlapOf(whole, text) {
  let start = text ? whole.indexOf(text.slice(0, OVERLAP)) : 0;
  while (start >= 0 && !text.startsWith(whole.slice(start, start + text.length)))
    start = whole.indexOf(text.slice(0, OVERLAP), start + 1);
  return start;
}

// The entity's own mentions are marked, and the others lead to their entities.
function markedText({ text, marks, isCut, goesOn }, entity) {
  const parts = [isCut && "…"];
  let end = 0;
  for (const [start, one] of marks.sort((a, b) => a[0] - b[0])) {
    if (start < end) continue;
    parts.push(
      text.slice(end, start),
      entityNow(one) === entity ? el("mark", { title: one.id }, one.at) : entityLink(entityNow(one), one.at),
    );
    end = start + one.at.length;
  }
  return el("p.passage", { dir: "auto" }, parts, text.slice(end), goesOn && "…");
}

// Left out where it would only repeat the list of mentions.
function documentsCard(entity) {
  const documents = [...groupBy(entity.mentions, (one) => one.cells[DOCUMENT])]
    .filter(([name]) => name)
    .sort((a, b) => b[1].length - a[1].length || inReadingOrder(a[0], b[0]));
  if (data.records || data.graph || !(entity.company || documents.some(([name]) => mentionsIn().get(name).length > 1)))
    return null;
  function item([name, own]) {
    const pages = [...new Set(own.map((one) => one.page).filter(Boolean))].sort(inReadingOrder);
    const where = `${counted(own.length, "mention")}${entity.mentions.length < entity.size ? " shown" : ""}${pages.length ? `, ${pages.length > 1 ? "pages" : "page"} ${pages.join(", ")}` : ""}`;
    const content = () =>
      el(
        ".opened",
        stitched(mentionsIn().get(name)).map((piece) => markedText(piece, entity)),
        selectButton("Select its mentions here", own),
      );
    return el(
      "li",
      disclosure(
        `document ${name}`,
        el("summary.twig", el("span.text", name), el("span.muted", where)),
        content,
        "details",
        name === documents[0][0],
      ),
    );
  }
  const note = [
    `It is in ${counted(entity.documents ?? documents.length, "document")}${entity.sources && isSampled ? " that this page holds" : ""}.`,
    cutNote(documents.length, entity.documents, "documents"),
    " Each shows the text around the mentions that the page holds.",
  ];
  return card(
    "Documents",
    note,
    filtered(
      "documents",
      "Search the documents",
      documents,
      ([name, own]) => [name, ...own.flatMap(textsOf)],
      (found) => paged("documents", "ul.documents", found, item, 10),
    ),
  );
}

function companyCard({ company }) {
  return (
    company &&
    card(
      "Most often appears with",
      "By the documents of the whole run that have both.",
      bars(company.map(([id, count]) => [entityLink(id), count])),
    )
  );
}
