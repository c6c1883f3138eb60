// The address says what is shown: #SECTION, #entities/ID/QUERY, #search/QUERY, #review/PLACE, #gold/LABEL or #answers.

const TABS = {
  overview: "Overview",
  entities: "Entities",
  ...(data.links && { links: "Links" }),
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
  accuracy: ["accuracy", accuracyView],
  gold: ["accuracy", goldView],
  changes: ["changes", changesView],
  review: ["review", reviewView],
  answers: ["review", answersView],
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
  const [name, ...parts] = location.hash.slice(1).split("/").map(decoded), view = document.getElementById("view");
  shownView = Object.hasOwn(VIEWS, name) && VIEWS[name][0] in TABS ? name : "overview";
  const [tab, draw] = VIEWS[shownView], content = draw(...parts);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  if (tab !== "entities" || !view.contains(browser().node)) redraw(view, content);
  window.scrollTo(0, 0);
}

window.addEventListener("hashchange", route);

window.addEventListener("keydown", (event) => {
  const action = shownView === "review" && data.review.length && REVIEW_KEYS[event.key.toLowerCase()];
  if (!action || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

document.title = `${data.overview.run} · coref-spark report`;
document.getElementById("run").textContent = data.overview.run;
document.getElementById("tabs").append(...Object.entries(TABS).map(([key, title]) => el("a", { href: `#${key}` }, title)));
route();
showAnswers();
