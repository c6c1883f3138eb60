// The reader's place in a view: what is open, typed and scrolled to. It is kept in the entry of the browser's history,
// so that Back, a reload and a correction all return to it. Each part of a view names its share by a key.

const PAGE = 50;
let place = {};
history.scrollRestoration = "manual";

function remember(key, value) {
  place[key] = value;
  if (place.address === location.hash) history.replaceState(place, "");
}

function rememberScroll() {
  for (const node of document.querySelectorAll("[data-scroll]"))
    if (node.offsetParent) place[node.dataset.scroll] = node.scrollTop;
  remember("scroll", scrollY);
}

function restoreScroll() {
  for (const node of document.querySelectorAll("[data-scroll]")) node.scrollTop = place[node.dataset.scroll] ?? 0;
  scrollTo(0, place.scroll ?? 0);
}

// A new entry starts afresh, but for the list of results from which it was chosen.
function enterPlace() {
  const results = Object.entries(place).filter(([key]) => key.startsWith("results"));
  place =
    history.state?.address === location.hash
      ? history.state
      : { ...Object.fromEntries(results), address: location.hash };
}

// A long list is drawn a page at a time.
function paged(key, selector, items, draw, length = PAGE) {
  const list = el(selector),
    more = el("button.more");
  let drawn = 0;
  function extend(count) {
    const added = items.slice(drawn, (drawn += count)).map(draw);
    list.append(...added);
    more.textContent = `Show more (${number(items.length - drawn)} left)`;
    more.hidden = drawn >= items.length;
    return added[0];
  }
  more.onclick = () => {
    const first = extend(PAGE);
    remember(`${key} length`, drawn);
    if (more.hidden) focusOn(first);
  };
  extend(place[`${key} length`] ?? length);
  return [list, more];
}

// Its content is made when it is first opened.
function disclosure(key, summary, content, selector = "details", open = false) {
  const node = el(selector, { open: place[key] ?? open }, summary),
    fill = once(() => (node.append(...present([content()])), true));
  if (node.open) fill();
  node.ontoggle = () => {
    if (node.open) fill();
    if (node.isConnected && node.open !== (place[key] ?? open)) remember(key, node.open);
  };
  return node;
}

// A search box above what `draw` makes of the query.
function searched(key, label, draw) {
  const input = searchBox(key, label, place[key] ?? ""),
    found = el(".found", draw(input.value));
  input.oninput = () => {
    remember(key, input.value);
    redraw(found, draw(input.value));
  };
  return [input, found];
}

// Items that can be searched by their `text`, if they are more than a few.
function filtered(key, label, items, text, draw) {
  if (items.length <= 8) return draw(items);
  const index = once(() => items.map((item) => searchable(text(item))));
  return searched(`${key} query`, label, (query) => {
    if (!query.trim()) return draw(items);
    const holds = matcher(query),
      found = items.filter((_, at) => holds(index()[at]));
    return [el("p.note", { role: "status" }, `${number(found.length)} of ${number(items.length)} match.`), draw(found)];
  });
}

let scrolling;
addEventListener("scroll", () => (clearTimeout(scrolling), (scrolling = setTimeout(rememberScroll, 150))), true);
addEventListener("click", rememberScroll, true);
addEventListener("beforeunload", rememberScroll);
