// What all figures are made of. They are plain shapes and text, which any SVG program can draw.

const SVG = "http://www.w3.org/2000/svg";
const FONT = "Helvetica, Arial, sans-serif", SMALL = 10, LINE = 15;
const OTHER = "#dfe3e8";
const ruler = Object.assign(html("canvas").getContext("2d"), { font: `${SMALL}px ${FONT}` });
const tooltip = document.body.appendChild(html("div", { class: "tooltip", hidden: "" }));

const rounded = (number) => +number.toFixed(2);
const signed = (number) => String(number).replace("-", "−");
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
// With a margin, as another program may pick a wider font.
const widthOf = (...texts) => 1.08 * Math.max(0, ...texts.map((text) => ruler.measureText(text).width));

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS(SVG, tag), attributes, children);
}

function label(x, y, text, anchor = "start", { turned = false, ...attributes } = {}) {
  const transform = `translate(${rounded(x)} ${rounded(y)})${turned ? " rotate(-90)" : ""}`;
  return svg("text", { transform, y: 3.5, "text-anchor": anchor, ...attributes }, text);
}

function stroke(d, colour = colours.ink, attributes = {}) {
  return svg("path", { d, stroke: colour, fill: "none", "stroke-linejoin": "round", ...attributes });
}

function sheet(width, height, title, ...children) {
  [width, height] = [width, height].map(Math.ceil);
  return svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img",
    "aria-label": title, fill: colours.ink, "font-family": FONT, "font-size": SMALL },
  svg("rect", { width, height, fill: "#fff" }), children);
}

// Coloured cells. One path for each colour keeps a large heatmap quick.
function grid({ x, y, width, height }, rows, columns, colourAt, attributes = {}) {
  const paths = new Map();
  for (let row = 0; row < rows; row++) {
    const line = range(columns).map((column) => colourAt(row, column));
    for (let start = 0, end = 1; start < columns; end++) {
      if (line[end] === line[start]) continue;
      const run = `M${start} ${row}H${end}v1H${start}z`;
      paths.set(line[start], (paths.get(line[start]) ?? "") + run);
      start = end;
    }
  }
  const transform = `translate(${x} ${y}) scale(${width / columns} ${height / rows})`;
  return svg("g", { transform, "shape-rendering": "crispEdges", ...attributes },
    [...paths].map(([fill, d]) => svg("path", { fill, d })));
}

// Shows `textAt(event)` beside the pointer.
function withTooltip(node, textAt) {
  node.onpointermove = node.onpointerdown = (event) => {
    tooltip.textContent = textAt(event);
    tooltip.hidden = !tooltip.textContent;
    const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20);
    const top = Math.max(0, event.clientY - tooltip.offsetHeight - 10);
    tooltip.style.translate = `${Math.max(0, left)}px ${top}px`;
  };
  node.onpointerleave = () => (tooltip.hidden = true);
  return node;
}

function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 4.5);
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step) - first + 1).map((at) => +((first + at) * step).toPrecision(6));
}

function leftAxis(x, [top, bottom], values, y) {
  return [stroke(`M${x} ${top}V${bottom}`), values.map((tick) =>
    [stroke(`M${x} ${rounded(y(tick))}h-4`), label(x - 6, y(tick), signed(tick), "end")])];
}

function bottomAxis(y, [left, right], values, x) {
  return [stroke(`M${left} ${y}H${right}`), values.map((tick) =>
    [stroke(`M${rounded(x(tick))} ${y}v4`), label(x(tick), y + 12, signed(tick), "middle")])];
}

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

// A figure that `draw(width)` makes. Once it is on the page, `fitFigures` draws it to fit.
function figure(file, caption, draw, ...controls) {
  const frame = html("div", { class: "frame" });
  let width;
  const redraw = () => frame.replaceChildren(draw(Math.max(280, (width = frame.clientWidth))));
  const save = () => download(`${file}.svg`,
    new XMLSerializer().serializeToString(frame.firstChild), "image/svg+xml");
  return Object.assign(
    html("figure", { onchange: redraw }, frame,
      html("div", { class: "tools" }, controls, button("Save as SVG", save)),
      html("figcaption", {}, caption)),
    { fit: () => frame.clientWidth === width || redraw() });
}

const fitFigures = () => document.querySelectorAll("figure").forEach((each) => each.fit?.());
addEventListener("resize", fitFigures);
