// Colours for values and annotations, and their legend.

const OTHER = "#dfe3e8"; // for levels that get no colour of their own

// A scale has a `name`, a `colourOf` and `textOf` each value, and `shades` or `keys` for its legend.
function shadedScale(name, shades, low, high, missing = colours.missing) {
  const share = (value) => clamp((value - low) / (high - low || 1), 0, 1);
  const known = (value) => value !== null && !Number.isNaN(value);
  return { name, shades, low, high,
    textOf: (value) => (known(value) ? value.toLocaleString("en") : "unknown"),
    colourOf: (value) => (known(value) ? shades[Math.round(share(value) * (shades.length - 1))] : missing) };
}

// With more levels than colours, the `wanted` ones are coloured, or else the commonest.
function trackScale({ name, levels, values }, firstColour, wanted) {
  if (!levels) {
    return shadedScale(name, colours.numbers, quantile(values, 0), quantile(values, 1), "#fff");
  }
  const palette = colours.categories.map((_, at, all) => all[(at + firstColour) % all.length]);
  const counts = levels.map(() => 0);
  for (const code of values) if (code >= 0) counts[code]++;
  let codes = range(levels.length);
  if (levels.length > palette.length) {
    const named = codes.filter((code) => wanted.includes(levels[code]));
    codes = (named.length ? named : codes.sort((a, b) => counts[b] - counts[a]))
      .slice(0, palette.length - 1).sort((a, b) => a - b);
  }
  const places = placesOf(codes), keys = codes.map((code, at) => [levels[code], palette[at]]);
  if (codes.length < levels.length) keys.push(["others", OTHER]);
  return { name, keys, textOf: (code) => levels[code] ?? "unknown",
    colourOf: (code) => (code < 0 ? "#fff" : palette[places.get(code)] ?? OTHER) };
}

// Every cluster gets a colour, though colours repeat.
function groupingScale({ name, levels }, firstColour = 0) {
  const palette = colours.categories;
  const colourOf = (code) => (code < 0 ? "#fff" : palette[(code + firstColour) % palette.length]);
  const keys = levels.length > 30 ? [] : levels.map((level, code) => [level, colourOf(code)]);
  return { name, keys, colourOf, textOf: (code) => levels[code] ?? "unknown" };
}

// The scales' keys, in lines that wrap at `width`.
function legend(scales, top, width) {
  const nodes = [], short = (number) => signed((+number.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 }));
  let x, y = top;
  const take = (room) => {
    if (x + room > width) [x, y] = [12, y + LINE];
    return (x += room) - room;
  };
  for (const { name, keys, shades, low, high } of scales.filter(({ keys }) => keys?.length !== 0)) {
    const title = clipped(name, 44);
    [x, y] = [2, y + LINE];
    nodes.push(label(take(1.08 * widthOf(title) + 8), y, title, "start", { "font-weight": "bold" }));
    if (shades) {
      const bar = take(widthOf(short(low)) + widthOf(short(high)) + 100) + widthOf(short(low)) + 4;
      nodes.push(label(bar - 4, y, short(low), "end"), label(bar + 94, y, short(high)),
        grid({ x: bar, y: y - 5, width: 90, height: 10 }, 1, shades.length, (_, at) => shades[at]));
    }
    for (const [level, fill] of keys ?? []) {
      const text = clipped(level, 44), left = take(widthOf(text) + 22);
      nodes.push(svg("rect", { x: left, y: y - 5, width: 10, height: 10, fill }), label(left + 13, y, text));
    }
  }
  return { node: svg("g", { class: "legend" }, nodes), bottom: y + 10 };
}
