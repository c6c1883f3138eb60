// The address says what is shown: #SECTION, #entities/ID/QUERY, #search/QUERY, #review/PLACE, #gold/LABEL or #corrections.

const TABS = {
  overview: "Overview",
  entities: "Entities",
  ...(data.links && { links: "Links" }),
  threshold: "Threshold",
  ...(data.gold && { accuracy: "Accuracy" }),
  ...(data.changes && { changes: "Changes" }),
  review: "Review",
  model: "Model",
};
// The tab under which each view stands, and what draws it.
const VIEWS = {
  overview: ["overview", overviewView],
  entities: ["entities", entitiesView],
  search: ["entities", (...query) => entitiesView(null, query.join("/"))],
  links: ["links", linksView],
  threshold: ["threshold", thresholdView],
  accuracy: ["accuracy", accuracyView],
  gold: ["accuracy", goldView],
  changes: ["changes", changesView],
  review: ["review", reviewView],
  corrections: ["review", correctionsView],
  model: ["model", modelView],
};
let shownView;

// An address that was typed may hold a bare percent sign.
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part.replaceAll("%20", " ");
  }
}

function route() {
  enterPlace();
  refusal = null;
  draw();
}

// Draws the view again where the reader is, after a correction.
function refresh() {
  rememberScroll();
  draw();
}

function draw() {
  const [name, ...parts] = location.hash.slice(1).split("/").map(decoded);
  shownView = Object.hasOwn(VIEWS, name) && VIEWS[name][0] in TABS ? name : "overview";
  const [tab, view] = VIEWS[shownView];
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  redraw(document.getElementById("view"), view(...parts));
  showTray();
  fitTables();
  restoreScroll();
}

window.addEventListener("hashchange", route);

window.addEventListener("keydown", (event) => {
  const action = shownView === "review" && data.review.length && REVIEW_KEYS[event.key.toLowerCase()];
  if (
    !action ||
    event.target.closest("input, dialog") ||
    event.repeat ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey
  )
    return;
  event.preventDefault();
  action();
});

document.title = `${data.overview.run} · coref-spark report`;
document.getElementById("run").textContent = data.overview.run;
document
  .getElementById("tabs")
  .append(...Object.entries(TABS).map(([key, title]) => el("a", { href: `#${key}` }, title)));
new MutationObserver(fitTables).observe(document.getElementById("view"), { childList: true, subtree: true });
addEventListener("resize", fitTables);
readIntent();
route();
