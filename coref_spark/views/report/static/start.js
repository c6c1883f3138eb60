const VIEWS = {
  overview: ["Overview", overviewView],
  entities: ["Entities", entitiesView],
  ...(data.gold && { accuracy: ["Accuracy", accuracyView] }),
  ...(data.changes && { changes: ["Changes", changesView] }),
  review: ["Review", reviewView],
};
let section;

// The address is #SECTION, #entities/ID or #search/NAME.
function route() {
  const [name, argument] = location.hash.slice(1).split("/");
  section = name === "search" ? "entities" : Object.hasOwn(VIEWS, name) ? name : "overview";
  const content = name === "search" ? entitiesView(null, decodeURIComponent(argument ?? "")) : VIEWS[section][1](argument);
  const tab = ([key, [title]]) => el("a", { href: `#${key}`, ariaCurrent: key === section ? "page" : null }, title);
  document.getElementById("tabs").replaceChildren(...Object.entries(VIEWS).map(tab));
  const view = document.getElementById("view");
  if (section !== "entities" || !view.contains(browser.node)) view.replaceChildren(...[content].flat().filter(Boolean));
}

window.addEventListener("hashchange", () => {
  route();
  window.scrollTo(0, 0);
});

window.addEventListener("keydown", (event) => {
  const action = section === "review" && data.review.length && REVIEW_KEYS[event.key.toLowerCase()];
  if (!action || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

document.title = `${data.overview.run} · coref-spark report`;
document.getElementById("run").textContent = data.overview.run;
route();
