// The search of findings: by gene, sample, number, gene set or annotation.

const MOST_NOTES = 6;
const usable = new Set(membersOf(data.usable)), held = new Set(membersOf(data.held));
const indexes = new Map();

// A name in lower case, its parts if it joins several ("DDR1 /// MIR4640"), and these unversioned.
function spellings(name) {
  const whole = name.toLowerCase(), parts = whole.split(/\s*(?:\/\/+|[|;])\s*/);
  return [whole, ...parts, ...parts.map(unversioned)];
}

const unversioned = (name) => name.replace(/^(ens[a-z]*\d+|[nx][mrp]_\d+)\.\d+$/, "$1");

// Positions by every spelling.
function indexOf(names) {
  if (!indexes.has(names)) {
    const index = new Map();
    for (const position of names.positions) {
      for (const name of new Set([names.id(position), names.symbol(position)].flatMap(spellings))) {
        index.get(name)?.push(position) ?? index.set(name, [position]);
      }
    }
    indexes.set(names, index);
  }
  return indexes.get(names);
}

const startingWith = (start) => [...indexOf(genes).keys()].filter((name) => name.startsWith(start));

// Only a whole name finds a gene, so that MYC never stands for MYCN. MYC* finds both.
function genesCalled(word) {
  const name = word.toLowerCase(), index = indexOf(genes);
  if (index.has(name) || !name.endsWith("*")) return index.get(name) ?? index.get(unversioned(name)) ?? [];
  return startingWith(name.slice(0, -1)).flatMap((each) => index.get(each));
}

const findingsWhere = (test) => range(data.findings.length).filter((at) => test(data.findings[at]));

function holding(rows) {
  const wanted = new Set(rows);
  return findingsWhere((finding) => !finding.weak && finding.rows.some((row) => wanted.has(row)));
}

function mentioning(text) {
  const has = (cells) => cells.join(": ").toLowerCase().includes(text.toLowerCase());
  return findingsWhere(({ terms, annotations, exactly }) => has([exactly])
    || [...(terms?.rows ?? []), ...annotations.rows].some((row) => has(row.slice(0, 2))));
}

// Where a gene is, or why it is nowhere.
function geneNote(word, rows, count) {
  const is = data.axis === "samples" ? "is a marker of" : "is in";
  if (count) return `${word} ${is} ${counted(count, `listed ${data.noun}`)}.`;
  if (rows.some((row) => held.has(row))) {
    return `${word} ${is} a ${data.noun} that is not listed here${
      data.noun === "bicluster" ? ": use dmc report --gene to see it" : ""}.`;
  }
  if (rows.some((row) => usable.has(row))) return `${word} was measured, and ${is} no ${data.noun}.`;
  if (rows.length) return `${word} is in the matrix, but was set aside as too low, flat or incomplete.`;
  if (!genes.whole) return `${word} ${is} no listed ${data.noun}. The page has no room for other genes' names.`;
  return `No gene called ${word} was measured${genes.hasSymbols ? "" : " (this result has no gene symbols beside its ids)"}.`;
}

// The `found` findings, `notes` for the reader, and the `genes` and `samples` to mark.
function searchFindings(query, searchFor) {
  const offer = (text, next = text) => button(text, () => searchFor(next));
  const quoted = query.match(/^"(.+)"$/);
  if (quoted) return { found: mentioning(quoted[1]), notes: [] };
  const number = query.replace(/^((bi)?cluster|#)\s*/i, "");
  const numbered = findingsWhere(({ id }) => id === number), mentions = mentioning(query);
  const sample = indexOf(samples).has(query.toLowerCase()) ? query : query.replace(/^sample\s+/i, "");
  const called = indexOf(samples).get(sample.toLowerCase()) ?? [];
  // A name may be that of a gene, a finding and a sample at once: 12, say.
  const orSample = called.length > 0 && offer(`sample ${sample}`);
  const offers = (...all) => all.some(Boolean) ? [html("p", { class: "tools" }, "Or look for", all)] : [];
  const words = genesCalled(query).length ? [query] : query.split(/[\s,;]+/).filter(Boolean);
  const rows = words.map(genesCalled);

  if (!genesCalled(query).length) {
    if (numbered.length) return { found: numbered, notes: offers(orSample) };
    if (called.length) {
      const found = findingsWhere((finding) => ownSamples(finding).some((own) => called.includes(own)));
      return { found, samples: called, notes: [soft(`The sample ${sample} is in ${counted(found.length, `listed ${data.noun}`)}.`)] };
    }
    if (mentions.length && !rows.every((each) => each.length)) {
      const verb = mentions.length > 1 ? "have" : "has";
      return { found: mentions, notes: [soft(`${counted(mentions.length, data.noun)} ${verb} “${query}” in a gene set or annotation.`)] };
    }
    if (/^\d+$/.test(number)) return { found: [], notes: [soft(`No listed ${data.noun}, and no gene, has the number ${number}.`)] };
  }

  const holders = rows.map((each) => new Set(holding(each)));
  const found = range(data.findings.length).filter((at) => holders.every((each) => each.has(at)));
  const notes = words.slice(0, MOST_NOTES).map((word, at) => soft(geneNote(word, rows[at], holders[at].size)));
  if (words.length > 1) notes.push(soft(`${found.length.toLocaleString("en")} with all ${words.length} genes.`));
  const longer = words.length === 1 && !rows[0].length ? startingWith(query.toLowerCase()) : [];
  notes.push(...offers(
    longer.length > 0 && offer(`${counted(longer.length, "gene name")} starting ${query}`, `${query}*`),
    numbered.length > 0 && offer(`${data.noun} ${number}`),
    orSample,
    mentions.length > 0 && offer(`“${query}” in gene sets and annotations`, `"${query}"`)));
  return { found, notes, genes: rows.flat() };
}
