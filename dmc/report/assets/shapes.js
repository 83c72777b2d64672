// What all figures are made of. They are plain shapes and text, which any SVG program can draw.

const SVG = "http://www.w3.org/2000/svg";
const FONT = "Helvetica, Arial, sans-serif", SMALL = 10, LINE = 15;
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

function drawing(width, height, title, ...children) {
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
