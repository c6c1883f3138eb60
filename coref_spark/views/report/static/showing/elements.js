"use strict";
// Everything on the page is built by `el`, which adds text as text. Nothing from the data is ever parsed as markup.

const data = JSON.parse(document.getElementById("data").textContent);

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
const duration = (seconds) =>
  seconds < 120 ? `${seconds.toFixed(seconds < 10 ? 2 : 0)} s` : `${(seconds / 60).toFixed(1)} min`;
const isGiven = (value) => value !== null && value !== undefined;
const opening = (text, most) => (text.length > most ? `${text.slice(0, most).replace(/ \S{0,20}$/, "")}…` : text);
const closing = (text, most) => (text.length > most ? `…${text.slice(-most).replace(/^\S{0,20} /, "")}` : text);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const address = (...parts) => `#${parts.filter(Boolean).map(encodeURIComponent).join("/")}`;

const card = (title, note, ...body) => el("section.card", el("h2", title), note && el("p.note", note), body);
const tile = (value, label) => el(".tile", el("strong", value), el("span", label));
const empty = (text) => el("p.empty", text);

function once(make) {
  let made;
  return () => (made ??= make());
}

// For a function of one object.
function cached(make) {
  const made = new WeakMap();
  return (key) => made.get(key) ?? made.set(key, make(key)).get(key);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

const commonest = (values) => [...tally(values)].sort((a, b) => b[1] - a[1])[0][0];

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

function table(headers, rows, selector = "table") {
  const line = (cells, tag) =>
    el(
      "tr",
      cells.map((cell) => el(tag, cell)),
    );
  return el(
    ".scroll",
    el(
      selector,
      el("thead", line(headers, "th")),
      el(
        "tbody",
        rows.map((row) => line(row, "td")),
      ),
    ),
  );
}

function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

// The focus stays on the element with the same id, or else passes to the node itself.
function redraw(node, content) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  node.replaceChildren(...present([content]));
  if (!focused || focused === document.activeElement) return;
  const heir = focused.isConnected ? focused : document.getElementById(focused.id || "view");
  focusOn(heir && !heir.disabled ? heir : node);
}
