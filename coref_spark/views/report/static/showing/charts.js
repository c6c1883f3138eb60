// Charts, drawn with plain elements.

function sized(node, styles) {
  for (const [side, share] of Object.entries(styles)) node.style[side] = `${100 * (share || 0)}%`;
  return node;
}

// Rows of [label, value, text].
function bars(rows) {
  const most = Math.max(...rows.map((row) => row[1]));
  return el(
    ".bars",
    rows.map(([label, value, text]) => [
      el(".label", label),
      el(".track", sized(el(".fill"), { width: value / most })),
      el(".value", text ?? number(value)),
    ]),
  );
}

// Rows of [label, ...values], drawn on either side of zero.
function balance(rows) {
  const values = rows.flatMap((row) => row.slice(1));
  const low = Math.min(0, ...values),
    span = Math.max(0, ...values) - low;
  const fill = (value) =>
    sized(el(value < 0 ? ".fill.against" : ".fill"), {
      left: (Math.min(value, 0) - low) / span,
      width: Math.abs(value) / span,
    });
  return el(
    ".bars",
    rows.map(([label, ...own]) => [
      el(".label", label),
      el(".track", own.map(fill), sized(el(".zero"), { left: -low / span })),
      el(
        ".value",
        own.map((value) => el("span", signed(value))),
      ),
    ]),
  );
}

// Columns of [label, value, hint].
function histogram(columns) {
  const most = Math.max(...columns.map((column) => column[1]));
  return el(
    ".histogram",
    columns.map(([label, value, hint]) =>
      el(
        ".column",
        { title: hint },
        el(
          ".plot",
          sized(el(value ? ".fill" : ".fill.none", el("span", value ? compact(value) : "")), { height: value / most }),
        ),
        el(".tick", label),
      ),
    ),
  );
}
