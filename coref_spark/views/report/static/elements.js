"use strict";
// Everything on the page is built by `el`, which adds text as text. Nothing from the data is ever parsed as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;

function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const number = (value) => value.toLocaleString("en");
const counted = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
const compact = (value) => value.toLocaleString("en", { notation: "compact" });
const signed = (value) => `${value <= -0.005 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
const percent = (part, whole) => `${whole ? ((100 * part) / whole).toFixed(part < whole / 10 ? 1 : 0) : 0}%`;
const duration = (seconds) => (seconds < 120 ? `${seconds.toFixed(seconds < 10 ? 2 : 0)} s` : `${(seconds / 60).toFixed(1)} min`);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const address = (...parts) => `#${parts.filter(Boolean).map(encodeURIComponent).join("/")}`;

const card = (title, note, ...body) => el("section.card", el("h2", title), note && el("p.note", note), body);
const tile = (value, label) => el(".tile", el("strong", value), el("span", label));
const empty = (text) => el("p.empty", text);

function once(make) {
  let made;
  return () => (made ??= make());
}

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

function table(headers, rows, selector = "table") {
  const line = (cells, tag) => el("tr", cells.map((cell) => el(tag, cell)));
  return el(".scroll", el(selector, el("thead", line(headers, "th")), el("tbody", rows.map((row) => line(row, "td")))));
}

// A long list is drawn a page at a time.
function paged(selector, items, draw, length = PAGE) {
  const list = el(selector), more = el("button.more");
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
    if (more.hidden) focusOn(first);
  };
  extend(length);
  return [list, more];
}

function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

// Its content is made when it is first opened.
function disclosure(summary, content, selector = "details") {
  const node = el(selector, summary);
  node.addEventListener("toggle", () => node.append(...present([content()])), { once: true });
  return node;
}

// The focus stays on the element with the same id, or else passes to the node itself.
function redraw(node, content) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  node.replaceChildren(...present([content]));
  if (!focused || focused === document.activeElement) return;
  const heir = focused.isConnected ? focused : document.getElementById(focused.id || "view");
  focusOn(heir && !heir.disabled ? heir : node);
}
