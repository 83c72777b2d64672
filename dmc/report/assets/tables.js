// Plain tables, and those that can be searched and sorted.

const PAGE = 200; // rows that are added at a time

// A cell is text or a node, or [text or node, key] if it sorts by that key.
function tableCells(tag, cells, numeric) {
  return cells.map((cell, at) =>
    html(tag, numeric[at] ? { class: "number" } : {}, Array.isArray(cell) ? cell[0] : cell));
}

function plainTable({ header, numeric, rows }) {
  return html("div", { class: "scroll" }, html("table", {},
    html("thead", {}, html("tr", {}, tableCells("th", header, numeric))),
    html("tbody", {}, rows.map((row) => html("tr", {}, tableCells("td", row, numeric))))));
}

const collator = new Intl.Collator("en", { numeric: true });

// Empty cells come last, whichever the direction.
function compareCells(first, second, direction) {
  const [a, b] = [first, second].map((cell) => (Array.isArray(cell) ? cell[1] : cell));
  if (a === "" || b === "") return (a === "") - (b === "");
  return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

// A table with a search box, whose state is a `query`, a `sort` (a column from 1, negative for
// descending) and the `chosen` row. `search(query)` gives a `test` of a row's index and any `notes`.
// With `changed`, which hears of each new state, rows can be chosen. Returns a setter of the state.
function browseTable(place, { header, numeric, rows }, { hint, search, changed }) {
  const state = { query: "", sort: 0, chosen: undefined };
  const input = html("input", { type: "search", placeholder: hint, "aria-label": hint,
    oninput: () => update({ query: input.value }) });
  const status = html("div", { class: "soft status", role: "status" });
  const more = html("button", { class: "more", onclick: extend }, "Show more");
  const body = html("tbody");
  const heads = tableCells("th", header.map((name, at) => html("button", {
    onclick: () => update({ sort: state.sort === at + 1 ? -at - 1 : at + 1 }) }, name)), numeric);
  const scroller = html("div", { class: "scroll" },
    html("table", {}, html("thead", {}, html("tr", {}, heads)), body), more);
  let found = [];

  // Tab stops at one row only, and chooses nothing. The arrows move the choice.
  function mark() {
    const at = found.indexOf(state.chosen);
    for (const line of body.querySelectorAll("[tabindex='0']")) {
      line.tabIndex = -1;
      line.removeAttribute("aria-current");
    }
    body.rows[at]?.setAttribute("aria-current", "true");
    (body.rows[at] ?? body.rows[0])?.setAttribute("tabindex", 0);
  }

  function choose(at) {
    if (!(at in found)) return;
    if (at >= body.rows.length) extend();
    state.chosen = found[at];
    mark();
    body.rows[at].focus();
    changed(state);
  }

  function extend() {
    for (const index of found.slice(body.rows.length, body.rows.length + PAGE)) {
      const at = body.rows.length;
      const line = body.appendChild(html("tr", {}, tableCells("td", rows[index], numeric)));
      if (!changed) continue;
      line.tabIndex = -1;
      line.onclick = () => choose(at);
      line.onkeydown = (event) => {
        const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0, " ": 0 }[event.key];
        if (step === undefined) return;
        event.preventDefault();
        choose(at + step);
      };
    }
    more.hidden = body.rows.length === found.length;
    if (changed) mark();
  }

  function update(change) {
    Object.assign(state, change);
    if (input.value !== state.query) input.value = state.query;
    const column = Math.abs(state.sort) - 1, direction = Math.sign(state.sort);
    const { test, notes } = state.query.trim() ? search(state.query.trim()) : {};
    found = range(rows.length).filter(test ?? (() => true));
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    if (column in heads) {
      heads[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      found.sort((a, b) => compareCells(rows[a][column], rows[b][column], direction));
    }
    const share = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} match.`;
    status.replaceChildren(...(notes?.length ? notes : test ? [soft(share)] : []));
    if (!found.includes(state.chosen)) state.chosen = found[0];
    body.replaceChildren();
    extend();
    scroller.scrollTop = 0;
    if (change.chosen !== undefined && change.chosen === state.chosen) {
      const at = found.indexOf(state.chosen);
      while (at >= body.rows.length) extend();
      scroller.scrollTop = body.rows[at].offsetTop - scroller.clientHeight / 3;
    }
    changed?.(state);
  }

  place.append(input, status, scroller);
  return update;
}
