// Puts the page together, and keeps the choice, the search and the order in its address.

const MOST_LEADING = 10; // findings at the top; of more, half as many are told

function listFindings() {
  let sought = {}, shown;
  const rows = data.findings.map((finding, at) => {
    const { term, names, annotation } = inBrief(finding);
    const about = html("div", { class: "about" },
      term && html("div", { class: "term" }, wrappable(term)),
      html("div", {}, names), annotation && html("div", { class: "soft" }, annotation));
    return [[finding.id, at], [about, term || names], ...finding.cells];
  });
  const update = browseTable(byId("list"),
    { header: ["No.", "About", ...data.header.header], numeric: [false, false, ...data.header.numeric], rows },
    {
      hint: "Find genes, a sample, a gene set or a number",
      search(query) {
        sought = searchFindings(query, (next) => update({ query: next }));
        const found = new Set(sought.found);
        return { notes: sought.notes, test: (at) => found.has(at) };
      },
      changed({ query, sort, chosen }) {
        const finding = data.findings[chosen], marks = query.trim() ? sought : {};
        const view = JSON.stringify([chosen, marks.genes, marks.samples]);
        if (view !== shown) {
          const { top } = byId("chosen").getBoundingClientRect();
          byId("chosen").replaceChildren(
            findingView(finding, { genes: new Set(marks.genes), samples: new Set(marks.samples) }));
          fitFigures();
          if (shown && top < 0) byId("chosen").scrollIntoView();
        }
        const parts = Object.entries({ [data.noun]: finding?.id, search: query, sort }).filter(([, value]) => value);
        if (shown) history.replaceState(null, "", `#${new URLSearchParams(parts)}`);
        shown = view;
      },
    });

  function follow() {
    const asked = new URLSearchParams(location.hash.slice(1));
    const chosen = data.findings.findIndex(({ id }) => id === asked.get(data.noun));
    update({ query: asked.get("search") ?? "", sort: +asked.get("sort") || 0, chosen });
    if (chosen >= 0) byId("findings").scrollIntoView();
  }
  addEventListener("hashchange", follow);
  follow();
}

// The first findings or, with subgroups, as many levels of them as stay brief.
function leadingFindings() {
  const depthOf = ({ id }) => id.split(".").length - 1;
  const upTo = (depth) => data.findings.filter((finding) => depthOf(finding) <= depth);
  const brief = range(MOST_LEADING).map(upTo).findLast(({ length }) => length <= MOST_LEADING);
  return (brief ?? upTo(0).slice(0, MOST_LEADING / 2)).map((finding) => {
    const { term, names, annotation } = inBrief(finding, 4);
    const link = html("a", { href: addressOf(finding), onclick: () => byId("findings").scrollIntoView() },
      `${Noun} ${finding.id}`);
    const kind = { samples: "Markers", genes: "Surest" }[data.axis] ?? (data.mined ? "Among them" : "Strongest");
    return html("li", { style: `margin-left: ${1.5 * depthOf(finding)}em` },
      link, ": ", term && [html("b", {}, wrappable(term)), ". "], finding.description.split(/(?<=\.) /)[0],
      finding.weak ? " No markers." : names && ` ${kind}: ${names}.`, annotation && ` Goes with ${annotation}.`);
  });
}

const standardised = (name, limit) => shadedScale(name, colours.diverging, -limit, limit);

// By the id of the element that each fills, if the page has that element.
const PARTS = {
  leading: leadingFindings,
  overview: (content) => mapFigure("overview",
    `Each row is a ${data.noun}'s score: ${data.axis ? "the mean of its genes, standardised"
      : "the mean of its standardised genes, with any that go the other way (↓) turned over"}. `
      + "Rows that look alike tell one story. A row's name ends with its number; click the row to open it.",
    content, standardised("Score", 2), { rowTitle: content.row_title, tallest: 660,
      rowNames: content.findings.map((at) => {
        const { title, names } = inBrief(data.findings[at], 2, ["", "↓"]);
        return `${clipped(title || names, innerWidth < 700 ? 14 : 32)} · ${data.findings[at].id}`;
      }) }),
  markers: (content) => mapFigure("markers",
    "The genes most raised in each cluster. They were picked to differ, so they are no proof of the clusters.",
    content, standardised("z-score", 2.5),
    { rowNames: content.row_names, rowTitle: counted(content.row_names.length, "gene"), tallest: 900 }),
  consensus: (content) => mapFigure("consensus",
    `How often the base clusterings put two ${data.axis} together. Dark squares with pale surroundings are firm clusters.`,
    content, shadedScale("Share of base clusterings", colours.sequential, 0, 1),
    { rowTitle: content.column_title, tallest: 400 }),
  pca: componentsFigure,
  evidence: evidenceFigure,
  confidence: confidenceFigure,
  survival: (content) => survivalFigure("survival", content, colours.categories),
};

for (const [id, make] of Object.entries(PARTS)) if (byId(id)) filled(byId(id), {}, [make(data[id])]);
for (const [name, table] of Object.entries(data.tables ?? {})) byId(`${name}-table`)?.append(plainTable(table));
for (const link of document.querySelectorAll("[data-shows]")) link.onclick = () => byId(link.dataset.shows).scrollIntoView();
if (data.objects) {
  const has = (query) => (at) => data.objects.rows[at].some((cell) => cell.toLowerCase().includes(query));
  browseTable(byId("objects"), data.objects,
    { hint: "Find a name", search: (query) => ({ test: has(query.toLowerCase()) }) })({});
}
fitFigures();
if (data.findings.length) listFindings();
