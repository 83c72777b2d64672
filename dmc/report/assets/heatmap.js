// One heatmap for every use: names, annotation tracks, a legend, and values under the pointer.

const PITCH = 10.5; // the room that a name needs along an axis
const TRACK = 13, GAP = 8, PROFILE = 90;

// The first of two sides gets a third of the width at least, and more if its names then fit.
function layOut(sides, left, room, everyName) {
  const total = sides.reduce((sum, side) => sum + side.count, 0);
  room = Math.max(room - GAP * (sides.length - 1), everyName ? PITCH * total : 0);
  let own = (room * sides[0].count) / total;
  if (sides.length > 1 && room < PITCH * total) {
    const named = PITCH * sides[0].count;
    own = clamp(own, Math.max(room / 3, named <= 0.7 * room ? named : 0), 0.85 * room);
  }
  return sides.map((side, at) => {
    const [x, width] = at ? [left + own + GAP, room - own] : [left, own];
    return { ...side, x, width, first: at ? sides[0].count : 0,
      middle: (column) => x + ((column + 0.5) * width) / side.count };
  });
}

// The places that get a name: all if they fit, else evenly spaced ones, each with a tick.
function namedPlaces(count, room) {
  const step = Math.ceil((PITCH * count) / room - 0.01);
  return { thinned: step > 1, places: range(count).filter((at) => at % step === step >> 1) };
}

function drawProfile({ lines, mean: middle, unit }, marked, sides, top) {
  const all = lines.flat();
  const low = Math.min(quantile(all, 0.005), quantile(middle, 0), 0);
  const high = Math.max(quantile(all, 0.995), quantile(middle, 1), low + 1e-6);
  const y = (value) => top + (PROFILE * (high - clamp(value, low, high))) / (high - low);
  const path = (line, side) => line.slice(side.first, side.first + side.count).map((value, at, part) => {
    const point = `${side.middle(at).toFixed(1)} ${y(value).toFixed(1)}`;
    if (!Number.isFinite(value)) return "";
    return Number.isFinite(part[at - 1]) ? `L${point}` : `M${point}h0.5`;
  }).join("");
  const opacity = rounded(Math.min(0.7, 1.4 / Math.sqrt(lines.length)));
  return svg("g", { class: "profile" },
    leftAxis(sides[0].x - 4, [top, top + PROFILE], ticks(low, high), y),
    label(sides[0].x - 42, top + PROFILE / 2, unit, "middle", { turned: true }),
    sides.map((side) => [
      lines.map((line) => stroke(path(line, side), side.colour, { opacity, "stroke-width": 0.8 })),
      stroke(path(middle, side), colours.ink, { "stroke-width": 1.5 }),
      marked.slice(0, 5).map((row) => stroke(path(lines[row], side), "#e69f00", { "stroke-width": 1.5 }))]));
}

// `valueAt`, `textAt` and `clicked` take a row and a column. `marked` lists rows.
function drawHeatmap(width, everyName, { rowNames, rowTitle, names, tracks, sides: given, scale,
  valueAt, textAt, clicked, profile, marked = [], tallest = Infinity }) {
  const rows = rowNames.length, trackNames = tracks.map(({ name }) => clipped(name, 24));
  const left = Math.ceil(Math.max(52, widthOf(...rowNames) + 26, widthOf(...trackNames) + 8));
  const sides = layOut(given, left, width - left - 6, everyName), right = sides.at(-1).x + sides.at(-1).width;
  const tracksTop = 24 + (profile ? PROFILE + 8 : 0), top = tracksTop + TRACK * tracks.length + 2;
  const height = Math.min(everyName ? Infinity : tallest, rows * clamp(240 / rows, PITCH + 0.5, 20));
  const bottom = top + height, rowY = (row) => top + ((row + 0.5) * height) / rows;
  const down = namedPlaces(rows, height), across = sides.map((side) => namedPlaces(side.count, side.width));
  const shownNames = sides.flatMap((side, at) => across[at].places.map((column) => names[side.first + column]));
  const keys = legend([scale, ...tracks], bottom + 8 + widthOf(...shownNames), width);

  function pointerArea(side) {
    const node = svg("rect", { class: "pointer-area", x: side.x, y: tracksTop, width: side.width,
      height: bottom - tracksTop, fill: "none", "pointer-events": "all" });
    const cell = ({ clientX, clientY }) => { // rows below 0 are tracks
      const box = node.getBoundingClientRect(), y = clientY - box.top + tracksTop;
      const column = clamp(Math.floor(((clientX - box.left) / box.width) * side.count), 0, side.count - 1);
      const row = y < top ? Math.floor((y - top) / TRACK) : Math.floor(((y - top) / height) * rows);
      return [clamp(row, -tracks.length, rows - 1), side.first + column];
    };
    node.onclick = (event) => cell(event)[0] >= 0 && clicked?.(...cell(event));
    return withTooltip(node, (event) => {
      const [row, column] = cell(event);
      const known = tracks.map((track) => `${track.name}: ${track.textOf(track.values[column])}`);
      return [row < 0 ? names[column] : textAt(row, column), ...known].join("\n");
    });
  }

  const drawn = drawing(Math.max(width, right + 6), keys.bottom, `Heatmap of ${rowTitle}`,
    sides.map((side, at) => [
      label(at ? right : side.x, 7, side.title, at ? "end" : "start", { "font-weight": "bold" }),
      side.colour && svg("rect", { x: side.x, y: 16, width: side.width, height: 3, fill: side.colour }),
      tracks.map((track, line) =>
        grid({ x: side.x, y: tracksTop + line * TRACK, width: side.width, height: TRACK - 2 }, 1, side.count,
          (_, column) => track.colourOf(track.values[side.first + column]), { class: "track" })),
      grid({ x: side.x, y: top, width: side.width, height }, rows, side.count,
        (row, column) => scale.colourOf(valueAt(row, side.first + column)), { class: "heatmap" }),
      across[at].places.map((column) => [
        across[at].thinned && stroke(`M${rounded(side.middle(column))} ${bottom}v4`),
        label(side.middle(column), bottom + 6, names[side.first + column], "end",
          { turned: true, class: "column-name" })])]),
    profile && drawProfile(profile, marked, sides, 24),
    trackNames.map((name, line) => label(left - 6, tracksTop + (line + 0.5) * TRACK - 1, name, "end")),
    marked.map((row) => svg("rect", { class: "marked", x: 16, y: rowY(row - 0.5), width: right - 15,
      height: height / rows, fill: "none", stroke: "#e69f00", "stroke-width": 1.5 })),
    down.places.map((row) => [
      down.thinned && stroke(`M${left} ${rounded(rowY(row))}h-4`),
      label(left - 6, rowY(row), rowNames[row], "end", { class: "row-name" })]),
    label(7, top + Math.max(height, widthOf(rowTitle)) / 2, rowTitle, "middle", { turned: true }),
    keys.node, sides.map(pointerArea));
  return { drawn, thinned: down.thinned || across.some(({ thinned }) => thinned) };
}

function heatmapFigure(file, caption, content) {
  const box = html("input", { type: "checkbox" }), choice = html("label", {}, box, " Show every name");
  return figure(file, caption, (width) => {
    const { drawn, thinned } = drawHeatmap(width, box.checked, content);
    choice.hidden = !thinned && !box.checked;
    return drawn;
  }, choice);
}

// A figure whose cells Python has put in order. Rows that stand for `findings` lead to them.
function mapFigure(file, caption, content, scale, { rowNames, rowTitle, tallest }) {
  const cells = cellsOf(content), { names, tracks } = columnsOf(content);
  rowNames ??= names;
  const textAt = (row, column) => {
    const value = cells.at(row, column);
    return `${rowNames[row]} and ${names[column]}\n${scale.name}: ${
      Number.isNaN(value) ? "missing" : cells.text(row, value)}`;
  };
  const open = (finding) => finding && (location.hash = addressOf(finding));
  return heatmapFigure(file, caption, { rowNames, rowTitle, names, tracks, scale, tallest, textAt,
    sides: [{ count: names.length, title: content.column_title }], valueAt: cells.at,
    clicked: (row) => open(data.findings[content.findings?.[row]]) });
}
