// The heatmap of one finding: its genes in its own samples, beside the others.

const MOST_SOUGHT = 30, MOST_PER_SIDE = 250;
const shownOf = (shown, count, noun) =>
  (shown < count ? `${shown.toLocaleString("en")} of ` : "") + counted(count, noun);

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
  const first = new Set(data.mined ? evenly(held, data.shown_genes) : held.slice(0, data.shown_genes));
  const rows = held.filter((gene) => first.has(gene) || extra.has(gene))
    .sort((a, b) => down.has(a) - down.has(b));
  const cell = (gene, sample) => block.at(block.rows.get(gene), block.columns.get(sample));
  const [own, others] = sidesOf(finding, block);

  // Mined genes are put on one level over its samples, so that coherent ones coincide there.
  const levels = rows.map((gene) => (data.mined && mean(own.map((sample) => cell(gene, sample)))) || 0);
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
    data.mined ? "Red is high and blue is low, with the genes put on one level over its samples."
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
