// The view of one bicluster or cluster.

const Noun = data.noun[0].toUpperCase() + data.noun.slice(1);
const MOST_SOUGHT = 30, MOST_PER_SIDE = 250;
const ARROWS = { on: ["↑", "↓"], off: ["↓", "↑"] }; // high or low in its samples
const addressOf = (finding) => `#${new URLSearchParams({ [data.noun]: finding.id })}`;
const ownSamples = (finding) => finding.samples.flatMap(({ members }) => membersOf(members ?? []));
const shownOf = (shown, count, noun) =>
  (shown < count ? `${shown.toLocaleString("en")} of ` : "") + counted(count, noun);

// Marks for its first and its second list of genes.
const arrowsOf = (finding) => ARROWS[finding.direction] ?? ["", "↓"];

// The mark of the genes that it shares with a gene set, if nearly all go one way.
function setArrow(finding, [, , shared], arrows = arrowsOf(finding)) {
  const down = new Set(membersOf(finding.down)), share = mean(membersOf(shared).map((at) => +down.has(at)));
  return share <= 0.2 ? arrows[0] : share >= 0.8 ? arrows[1] : "";
}

// What it is about, in a few words each.
function gist(finding, count = 3, arrows = arrowsOf(finding)) {
  const { best, few, rows } = finding.terms ?? {};
  const title = best ? best + setArrow(finding, rows[0], arrows) : "";
  const down = new Set(membersOf(finding.down));
  const symbols = [...new Set(finding.rows.slice(0, 3 * count).map((gene, at) =>
    clipped(genes.symbol(gene), 28) + arrows[+down.has(at)]))];
  return {
    title,
    term: title && title + few,
    names: finding.weak ? "no markers" : symbols.slice(0, count).join(", "),
    annotation: finding.exactly || finding.annotations.best || "",
  };
}

function blockOf(finding) {
  const block = data.blocks[finding.drawn ? data.findings.indexOf(finding) : 0];
  return (block.read ??= { ...cellsOf(block), rows: placesOf(block.rows), columns: placesOf(block.columns) });
}

// The samples to draw: its own, and those that it is compared with.
function sidesOf(finding, block) {
  const own = new Set(finding.drawn ?? ownSamples(finding)), held = [...block.columns.keys()];
  const among = finding.among && new Set(membersOf(finding.among));
  const others = held.filter((sample) => !own.has(sample) && (!among || among.has(sample)));
  return [held.filter((sample) => own.has(sample)), others].map((side) => evenly(side, MOST_PER_SIDE));
}

function findingFigure(finding, sought, file) {
  const block = blockOf(finding), down = new Set(membersOf(finding.down).map((at) => finding.rows[at]));
  const held = finding.rows.filter((gene) => block.rows.has(gene));
  const extra = new Set(held.filter((gene) => sought.has(gene)).slice(0, MOST_SOUGHT));
  const first = new Set(data.levelled ? evenly(held, data.shown_genes) : held.slice(0, data.shown_genes));
  const rows = held.filter((gene) => first.has(gene) || extra.has(gene))
    .sort((a, b) => down.has(a) - down.has(b));
  const cell = (gene, sample) => block.at(block.rows.get(gene), block.columns.get(sample));
  const [own, others] = sidesOf(finding, block);

  // Mined genes are put on one level over its samples, so that coherent ones coincide there.
  const levels = rows.map((gene) => (data.levelled && mean(own.map((sample) => cell(gene, sample)))) || 0);
  const shifts = levels.map((level) => level - mean(levels));
  const shown = (row, sample) => cell(rows[row], sample) - shifts[row];
  const upright = (row, sample) => shown(row, sample) * (down.has(rows[row]) ? -1 : 1);
  const means = new Map([...own, ...others].map((sample) =>
    [sample, mean(rows.map((_, row) => upright(row, sample)))]));
  if (data.sort) {
    const way = finding.direction === "off" ? 1 : -1; // the most extreme first
    for (const side of [own, others]) side.sort((a, b) => way * ((means.get(a) || 0) - (means.get(b) || 0)));
  }
  const columns = [...own, ...others];
  const sizes = (side) => rows.flatMap((_, row) => side.map((sample) => Math.abs(shown(row, sample))));
  const limit = +(Math.max(quantile(sizes(own), 0.9), quantile(sizes(columns), 0.98)) || 1).toPrecision(2);
  const ownCount = finding.samples.reduce((sum, { count }) => sum + count, 0);
  const rest = shownOf(others.length, finding.others, own.length ? "other" : "sample");
  const lost = finding.rows.filter((gene) => sought.has(gene) && !extra.has(gene) && !first.has(gene));
  const hits = finding.annotations.rows;

  const caption = [
    data.levelled ? "Red is high and blue is low, with the genes put on one level over its samples."
      : "Red is above the gene's median over all samples, and blue is below.",
    `Each line is a gene, and the black line is their mean${down.size ? "; genes that go the other way are turned over there" : ""}.`,
    "Grey cells are missing. Point at a cell for its value.",
    lost.length ? `There is no room here to draw ${lost.slice(0, 5).map(genes.symbol).join(", ")}${
      lost.length > 5 ? "…" : data.noun === "bicluster" ? ": use dmc report --gene." : "."}` : ""];
  return heatmapFigure(file, caption.join(" "), {
    rowNames: rows.map(genes.label),
    rowTitle: shownOf(rows.length, finding.rows.length, "gene"),
    marked: range(rows.length).filter((row) => extra.has(rows[row])),
    names: columns.map(samples.label),
    tracks: sampleTracks(columns, hits, clamp(new Set(hits.map(([name]) => name)).size, 3, MOST_TRACKS)),
    sides: [
      { count: own.length, title: shownOf(own.length, ownCount, "sample"), colour: colours.inside },
      { count: others.length, title: rest, colour: colours.outside },
    ].filter(({ count }) => count),
    scale: shadedScale(`Relative ${data.unit}`, colours.diverging, -limit, limit),
    valueAt: (row, column) => shown(row, columns[column]),
    profile: { lines: rows.map((_, row) => columns.map((sample) => upright(row, sample))),
      mean: columns.map((sample) => means.get(sample)), unit: `Relative ${data.unit}` },
    textAt(row, column) {
      const place = block.rows.get(rows[row]), change = cell(rows[row], columns[column]);
      const text = (value) => block.text(place, value), centre = block.centre(place);
      const value = Number.isFinite(change)
        ? `${data.unit} ${text(centre + change)} (the gene's median is ${text(centre)})`
        : Number.isNaN(change) ? "missing" : "zero";
      return `${genes.full(rows[row])} in ${samples.full(columns[column])}\n${value}`;
    },
  });
}

// What it does, what it goes with, and its genes and samples.
function answers(finding, sought, file) {
  const down = new Set(membersOf(finding.down)), lines = [];
  const add = (title, ...content) => lines.push(html("dt", {}, title), html("dd", {}, content));
  const fileOf = (title) => `${file}_${title.toLowerCase().replace(/\W+/g, "_")}`;
  if (finding.terms) {
    const best = finding.terms.rows.slice(0, 2).map((row) =>
      `${row[0]}${setArrow(finding, row)} (${row[3]} genes)`);
    add("What its genes do", best.join("; ") || `No gene set passes FDR ${data.term_fdr}.`);
  }
  if (data.annotation_fdr !== null) {
    const [name, value, evidence] = finding.annotations.rows[0] ?? [];
    if (finding.exactly) add("Goes with", `${finding.exactly} (exactly its samples)`);
    else add("Goes with", name ? `${name}: ${value} (${evidence})` : `No annotation passes FDR ${data.annotation_fdr}.`);
  }
  finding.gene_titles.forEach((title, side) => {
    const rows = finding.rows.filter((_, at) => down.has(at) === (side === 1));
    if (rows.length) add(title, nameList(genes, rows, fileOf(title), { marked: sought.genes }));
  });
  if (!finding.rows.length) add("Markers", "No gene is strong enough.");
  for (const { title, count, members } of finding.samples) {
    add(title, members === null
      ? `${counted(count, "sample")}. The page has no room for their names; the result folder has them.`
      : nameList(samples, membersOf(members), fileOf(title), { marked: sought.samples, preview: 8 }));
  }
  if (finding.highest.length) {
    const [highest, lowest] = [finding.highest, finding.lowest].map((at) => at.map(samples.label).join(", "));
    add("Its score, over all samples", `Highest in ${highest}.`, html("br"), `Lowest in ${lowest}.`);
  }
  return html("dl", { class: "answers" }, lines);
}

function termTable(finding, file) {
  const rows = finding.terms.rows.map((row, at) => {
    const [title, about, shared, ...figures] = row;
    const details = html("details", {},
      html("summary", {}, title, setArrow(finding, row), " ", html("span", { class: "soft" }, about)));
    details.ontoggle = () => details.children.length > 1 || details.append(
      nameList(genes, membersOf(shared).map((place) => finding.rows[place]), `${file}_set_${at + 1}`));
    return [details, ...figures];
  });
  return [
    html("h3", {}, "Enriched gene sets"),
    plainTable({ header: ["Gene set", "Its genes in it", "Set size", "Times chance", "FDR"],
      numeric: [false, true, true, true, true], rows }),
    soft("Open a set for the genes that they share. Sizes count measured genes, each once. ",
      "FDR is the expected share of false hits among those as strong as this. ",
      finding.terms.more > 0 && `enrichment.tsv has ${finding.terms.more.toLocaleString("en")} more.`)];
}

function annotationTable({ rows, more }) {
  return [
    html("h3", {}, "Sample annotations"),
    plainTable({ header: ["Annotation", "Value", "Evidence", "FDR"], numeric: [false, false, false, true], rows }),
    more > 0 && soft(`dmc.associate gives ${more.toLocaleString("en")} more.`)];
}

// `sought` has the sets of `genes` and `samples` that the search names.
function findingView(finding, sought) {
  if (!finding) return html("div", {}, soft(`No listed ${data.noun} matches the search.`));
  const { term } = gist(finding), file = `${data.noun}_${finding.id}`;
  return html("div", {},
    html("h2", {}, `${Noun} ${finding.id}`, term && `: ${term}`),
    html("p", {}, finding.description),
    answers(finding, sought, file),
    finding.rows.length > 0 && findingFigure(finding, sought.genes, file),
    finding.survival && [html("h3", {}, "Survival"),
      survivalFigure(`${file}_survival`, finding.survival, [colours.inside, colours.outside])],
    finding.terms?.rows.length > 0 && termTable(finding, file),
    finding.annotations.rows.length > 0 && annotationTable(finding.annotations),
    finding.command && [html("h3", {}, "Mine its exact core"), html("code", {}, finding.command),
      soft("Read and prepare MATRIX with the same options as for this result.")]);
}
