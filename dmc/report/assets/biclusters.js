// The list of biclusters, its gene search, and the view of the chosen one.

// A gene is [name] or [name, symbol].
const fullName = (row) => data.genes[row][0] + (data.genes[row][1] ? ` (${data.genes[row][1]})` : "");
const searchable = Object.entries(data.genes).map(([row, names]) =>
  [+row, names.map((name) => name.toLowerCase())]);
let marked = new Set();

// A whole name finds that gene alone, not every longer name that holds it.
function genesFor(word) {
  const where = (test) => searchable.filter(([, names]) => names.some(test)).map(([row]) => row);
  const exact = where((name) => name === word);
  return new Set(exact.length ? exact : where((name) => name.includes(word)));
}

function holdingGenes(query) {
  const whole = genesFor(query);
  const wanted = whole.size ? [whole] : query.split(/[\s,;]+/).filter(Boolean).map(genesFor);
  marked = new Set(wanted.flatMap((genes) => [...genes]));
  return (index) => wanted.every((genes) => data.biclusters[index].rows.some((row) => genes.has(row)));
}

function geneList(rows, id = "genes") {
  const searching = document.querySelector("#list input").value.trim();
  const sought = rows.filter((row) => searching && marked.has(row));
  const rest = rows.filter((row) => !(searching && marked.has(row)));
  return html("p", { class: "names", id },
    sought.flatMap((row, at) => [html("mark", {}, fullName(row)), at + 1 < rows.length ? ", " : ""]),
    rest.map(fullName).join(", "));
}

function showBicluster(index) {
  const place = document.getElementById("chosen"), bicluster = data.biclusters[index];
  if (!bicluster) {
    place.replaceChildren(html("p", { class: "soft" }, "No listed bicluster holds what you seek."));
    return;
  }
  const up = bicluster.rows.slice(0, bicluster.n_up), down = bicluster.rows.slice(bicluster.n_up);
  const figure = drawBicluster(bicluster.picture);
  const save = html("a", { download: `bicluster_${bicluster.id}.svg`, href: "#" }, "Save as SVG");
  save.onclick = () => {
    save.href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(figure))}`;
  };
  place.replaceChildren(
    html("h2", {}, `Bicluster ${bicluster.id}`),
    html("p", { class: "soft" }, bicluster.description),
    html("figure", {}, figure, html("figcaption", {}, data.caption,
      bicluster.picture.tracks.length ? ` ${data.track_caption} ` : " ", save)),
    ...findings("Enriched terms", data.terms, bicluster.terms),
    ...findings("Sample annotations", data.associations, bicluster.associations),
    html("h3", {}, down.length ? "Genes that go up" : "Genes"), geneList(up),
    ...(down.length ? [html("h3", {}, "Genes that go down"), geneList(down, "down-genes")] : []),
    html("h3", {}, "Samples"),
    html("p", { class: "names" }, bicluster.columns.map((column) => data.samples[column]).join(", ")),
    ...(bicluster.explore ? [html("h3", {}, "Mine around it"), html("code", {}, bicluster.explore),
      html("p", {}, "Read and prepare MATRIX with the same options as for this result.")] : []));
}

if (data.biclusters.length) {
  browseTable(document.getElementById("list"),
    { ...data.table, rows: data.biclusters.map((bicluster) => bicluster.cells) },
    { hint: "Find genes: one or more names, or part of one", matcher: holdingGenes, choose: showBicluster });
}
