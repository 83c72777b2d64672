// Genes and samples by their positions in the matrix, and lists of them that can be taken away.

const PREVIEW = 12;

function nameTable({ at, ids, symbols, labels, sources }) {
  const places = at && placesOf(at), place = (position) => (at ? places.get(position) : position);
  const id = (position) => ids[place(position)];
  const symbol = (position) => symbols?.[place(position)] || id(position);
  const source = (position) => (sources ? ` [${sources[place(position)]}]` : "");
  return {
    whole: !at,
    positions: at ?? range(ids.length),
    hasSymbols: Boolean(symbols),
    id,
    symbol,
    label: (position) => (labels[position] ?? symbol(position)) + source(position), // short and distinct
    full(position) {
      const name = id(position) + (labels[position]?.match(/ #\d+$/)?.[0] ?? "");
      return (symbol(position) === id(position) ? name : `${symbol(position)} (${name})`) + source(position);
    },
  };
}

const genes = nameTable(data.genes), samples = nameTable(data.samples);

// The first few names, after any that are `marked`, and buttons for all of them.
function nameList(names, positions, file, { marked = new Set(), preview = PREVIEW } = {}) {
  const sought = positions.filter((position) => marked.has(position));
  const rest = positions.filter((position) => !marked.has(position));
  const text = html("span", { class: "names" });
  const kind = html("select", { "aria-label": "What to copy or save" },
    html("option", { value: "id" }, "ids"), html("option", { value: "symbol" }, "symbols"));
  const lines = () => `${positions.map(names[kind.value]).join("\n")}\n`;
  const toggle = button("", () => show(!text.classList.contains("all")));
  const copy = button("Copy", async () => {
    await navigator.clipboard.writeText(lines());
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  });

  function show(all) {
    const shown = all ? rest : rest.slice(0, preview), name = all ? names.full : names.symbol;
    text.classList.toggle("all", all);
    text.replaceChildren();
    filled(text, {}, [
      sought.map((position, at) => [at > 0 && ", ", html("mark", {}, name(position))]),
      sought.length > 0 && shown.length > 0 && ", ", shown.map(name).join(", "),
      shown.length < rest.length && "…"]);
    toggle.textContent = all ? "Show fewer" : `Show all ${positions.length.toLocaleString("en")}`;
  }

  show(false);
  return html("div", { class: "name-list" }, text, " ", html("span", { class: "tools" },
    rest.length > preview && toggle,
    navigator.clipboard && copy, // browsers withhold it from pages served over plain HTTP
    button("Save", () => download(`${file}.txt`, lines(), "text/plain")),
    names.hasSymbols && kind));
}
