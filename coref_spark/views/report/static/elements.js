"use strict";
// Everything on the page is built by `el`, which adds text as text. Nothing from the data is ever parsed as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = new Map(data.entities.map((entity) => [entity.id, entity]));
const PAGE = 50;

function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const number = (value) => value.toLocaleString("en");
const counted = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
const compact = (value) => value.toLocaleString("en", { notation: "compact" });
const signed = (value) => `${value <= -0.005 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
const percent = (part, whole) => `${whole ? ((100 * part) / whole).toFixed(part < whole / 10 ? 1 : 0) : 0}%`;
const duration = (seconds) => (seconds < 120 ? `${seconds.toFixed(seconds < 10 ? 2 : 0)} s` : `${(seconds / 60).toFixed(1)} min`);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const nameOf = (name) => name || "(no name)";

const card = (title, note, ...body) => el("section.card", el("h2", title), note && el("p.note", note), body);
const tile = (value, label) => el(".tile", el("strong", value), el("span", label));
const empty = (text) => el("p.empty", text);

function entityLink(id, label) {
  const entity = byId.get(id);
  return entity ? el("a", { href: `#entities/${id}` }, label ?? nameOf(entity.name)) : el("span", label ?? el("code", id));
}

function sized(node, styles) {
  for (const [side, share] of Object.entries(styles)) node.style[side] = `${100 * (share || 0)}%`;
  return node;
}

// Rows of [label, value, text].
function bars(rows) {
  const most = Math.max(...rows.map((row) => row[1]));
  return el(".bars", rows.map(([label, value, text]) => [
    el(".label", label),
    el(".track", sized(el(".fill"), { width: value / most })),
    el(".value", text ?? number(value)),
  ]));
}

// Rows of [label, ...values], drawn on either side of zero.
function balance(rows) {
  const values = rows.flatMap((row) => row.slice(1));
  const low = Math.min(0, ...values), span = Math.max(0, ...values) - low;
  const fill = (value) => sized(el(value < 0 ? ".fill.against" : ".fill"), {
    left: (Math.min(value, 0) - low) / span,
    width: Math.abs(value) / span,
  });
  return el(".bars", rows.map(([label, ...own]) => [
    el(".label", { title: label }, label),
    el(".track", own.map(fill), sized(el(".zero"), { left: -low / span })),
    el(".value", own.map((value) => el("span", signed(value)))),
  ]));
}

// Columns of [label, value, hint].
function histogram(columns) {
  const most = Math.max(...columns.map((column) => column[1]));
  return el(".histogram", columns.map(([label, value, hint]) => el(".column", { title: hint },
    el(".plot", sized(el(value ? ".fill" : ".fill.none", el("span", value ? compact(value) : "")), { height: value / most })),
    el(".tick", label),
  )));
}

function table(headers, rows) {
  const line = (cells, tag) => el("tr", cells.map((cell) => el(tag, cell)));
  return el(".scroll", el("table", el("thead", line(headers, "th")), el("tbody", rows.map((row) => line(row, "td")))));
}

// A long list is drawn a page at a time.
function paged(selector, items, draw) {
  const list = el(selector), more = el("button.more", { onclick: extend });
  let drawn = 0;
  function extend() {
    list.append(...items.slice(drawn, (drawn += PAGE)).map(draw));
    more.textContent = `Show more (${number(items.length - drawn)} left)`;
    more.hidden = drawn >= items.length;
  }
  extend();
  return [list, more];
}

function mention([id, name, [before, at, after], confidence, cells, truth]) {
  return { id, name, before, at, after, confidence, cells, truth };
}

// What tells a mention from its namesakes, for where there is only a line.
function gist({ before, at, after, cells }) {
  return (at ? `${before}${at}${after}` : before) || cells.filter(Boolean).join(", ");
}

function passage({ name, before, at, after }, decorate = (text) => text) {
  const parts = at ? [decorate(before), el("mark", at), decorate(after)] : [el("mark", nameOf(name)), " ", decorate(before)];
  return el("p.passage", { dir: "auto" }, parts);
}

function samplingNote() {
  const opened = data.entities.filter((entity) => entity.mentions);
  const shown = sum(opened.map((entity) => entity.mentions.length)), { mentions, entities } = data.overview;
  if (shown === mentions) return null;
  const searched = data.entities.length < entities ? `${number(data.entities.length)} of the` : "all";
  return el("p.notice",
    el("strong", "This page holds a sample. "),
    `It shows ${number(shown)} of ${number(mentions)} mentions, from ${counted(opened.length, "entity", "entities")}: `,
    "the largest, the most doubtful and some at random. ",
    `Search covers ${searched} ${number(entities)} entities. Totals and charts count the whole run.`,
  );
}
