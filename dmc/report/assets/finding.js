// The view of one bicluster or cluster.

const Noun = data.noun[0].toUpperCase() + data.noun.slice(1);
const ARROWS = { on: ["↑", "↓"], off: ["↓", "↑"] }; // high or low in its samples
const addressOf = (finding) => `#${new URLSearchParams({ [data.noun]: finding.id })}`;
const ownSamples = (finding) => finding.samples.flatMap(({ members }) => membersOf(members ?? []));

// Marks for its first and its second list of genes.
const arrowsOf = (finding) => ARROWS[finding.direction] ?? ["", "↓"];

// The mark of the genes that it shares with a gene set, if nearly all go one way.
function setArrow(finding, [, , shared], arrows = arrowsOf(finding)) {
  const down = new Set(membersOf(finding.down)), share = mean(membersOf(shared).map((at) => +down.has(at)));
  return share <= 0.2 ? arrows[0] : share >= 0.8 ? arrows[1] : "";
}

// Its best gene set (`title`; `term` adds a caution), strongest genes and best annotation.
function inBrief(finding, count = 3, arrows = arrowsOf(finding)) {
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

function scoreMeaning(finding) {
  if (data.axis) return "The mean of its genes in a sample.";
  if (!membersOf(finding.down).length) return "The mean of its standardised genes in a sample.";
  const [first, second] = finding.direction === "off" ? ["low", "high"] : ["high", "low"];
  return `The mean of the standardised genes that are ${first} in its samples, with the ${second} ones turned over.`;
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
    add("Its score", scoreMeaning(finding), html("br"), `Highest in ${highest}.`, html("br"), `Lowest in ${lowest}.`);
  }
  return html("dl", { class: "answers" }, lines);
}

function termTable(finding, file) {
  const rows = finding.terms.rows.map((row, at) => {
    const [title, about, shared, ...figures] = row;
    const details = html("details", {},
      html("summary", {}, wrappable(title), setArrow(finding, row), " ", html("span", { class: "soft" }, about)));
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
    plainTable({ header: ["Annotation", "Value", "Evidence", "FDR"], numeric: [false, false, false, true],
      rows: rows.map((row) => row.map((text) => html("span", {}, wrappable(text)))) }),
    more > 0 && soft(`dmc.associate gives ${more.toLocaleString("en")} more.`)];
}

// `sought` has the sets of `genes` and `samples` that the search names.
function findingView(finding, sought) {
  if (!finding) return html("div", {}, soft(`No listed ${data.noun} matches the search.`));
  const { term } = inBrief(finding), file = `${data.noun}_${finding.id}`;
  return html("div", {},
    html("h2", {}, `${Noun} ${finding.id}`, term && wrappable(`: ${term}`)),
    html("p", {}, finding.description),
    answers(finding, sought, file),
    finding.rows.length > 0 && findingFigure(finding, sought.genes, file),
    finding.survival && [html("h3", {}, "Survival"),
      survivalFigure(`${file}_survival`, finding.survival, [colours.inside, colours.outside])],
    finding.terms?.rows.length > 0 && termTable(finding, file),
    finding.annotations.rows.length > 0 && annotationTable(finding.annotations),
    finding.command && [html("h3", {}, "Mine its exact core"),
      html("code", {}, finding.command.split(" ").map((word) => [html("span", {}, word), " "])),
      soft("Read and prepare MATRIX with the same options as for this result.")]);
}
