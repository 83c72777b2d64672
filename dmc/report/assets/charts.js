// Figures with two axes: principal components, confidence, the number of clusters, and survival.

// The least and the largest value, with a margin.
function spanOf(values) {
  const low = quantile(values, 0), high = quantile(values, 1), margin = 0.05 * (high - low) || 1;
  return [low - margin, high + margin];
}

// Two axes, each with a `span`, a `title` and perhaps its own `ticks`. `x` and `y` place a value.
function axesOf(width, bottom, across, up) {
  const left = 52, right = width - 12, top = 6;
  const along = ([low, high], start, end) => (value) => rounded(start + ((end - start) * (value - low)) / (high - low));
  const x = along(across.span, left, right), y = along(up.span, bottom, top);
  return { x, y, frame: [
    leftAxis(left, [top, bottom], up.ticks ?? ticks(...up.span), y),
    bottomAxis(bottom, [left, right], across.ticks ?? ticks(...across.span), x),
    label(8, bottom / 2, up.title, "middle", { turned: true }),
    label((left + right) / 2, bottom + (across.ticks?.length === 0 ? 12 : 27), across.title, "middle")] };
}

const aboutColumn = (names, tracks, at) =>
  [names[at], ...tracks.slice(0, 12).map((track) => `${track.name}: ${track.textOf(track.values[at])}`)].join("\n");

function componentsFigure(content) {
  const { names, tracks } = columnsOf(content, Infinity), { points } = content;
  const select = html("select", {}, tracks.map(({ name }, at) => html("option", { value: at }, name)));
  const radius = rounded(clamp(45 / Math.sqrt(points.length), 1.5, 4.5));
  const axes = content.axes.map((title, axis) => ({ title, span: spanOf(points.map((point) => point[axis])) }));
  const draw = (width) => {
    const track = tracks[select.value], bottom = clamp(0.75 * width, 260, 440);
    const { x, y, frame } = axesOf(width, bottom, ...axes), keys = legend([track], bottom + 32, width);
    const dots = svg("g", { class: "points", stroke: "#55626f", "stroke-width": radius > 2 ? 0.5 : 0 },
      points.map((point, at) => Object.assign(svg("circle", { cx: x(point[0]),
        cy: y(point[1]), r: radius, fill: track.colourOf(track.values[at]) }), { at })));
    withTooltip(dots, ({ target: { at } }) => aboutColumn(names, tracks, at));
    return drawing(width, keys.bottom, "Principal components", frame, dots, keys.node);
  };
  return figure("components", `${content.column_title}, placed so that like ones lie close.`, draw,
    html("label", {}, "Colour by ", select));
}

function confidenceFigure(content) {
  const { names, tracks } = columnsOf(content), { heights } = content, [clusters] = tracks;
  const across = { span: [0, heights.length], title: `${content.column_title}, by cluster`, ticks: [] };
  const draw = (width) => {
    const bottom = 200, { x, y, frame } = axesOf(width, bottom, across, { span: [0, 1], title: "Confidence" });
    const keys = legend([clusters], bottom + 16, width);
    const bars = svg("g", { class: "bars", "shape-rendering": "crispEdges" }, heights.map((height, at) =>
      Object.assign(svg("path", { d: `M${x(at)} ${bottom}V${y(height)}H${x(at + 1)}V${bottom}z`,
        fill: clusters.colourOf(clusters.values[at]) }), { at })));
    withTooltip(bars, ({ target: { at } }) => `${aboutColumn(names, tracks, at)}\nConfidence: ${heights[at]}`);
    return drawing(width, keys.bottom, "Confidence", bars, frame, keys.node);
  };
  return figure("confidence",
    `How often the base clusterings put each ${data.axis.slice(0, -1)} with the others of its cluster.`, draw);
}

function evidenceFigure({ tried, reported, lines }) {
  // Evenly spaced, since the numbers may grow from 2, 3, 4 to 40, 80, 160.
  const across = { span: [-0.5, tried.length - 0.5], title: "", ticks: [] };
  const up = { span: spanOf(lines.flatMap(({ values }) => values)), title: "Evidence" };
  const draw = (width) => {
    const bottom = 200, { x, y, frame } = axesOf(width, bottom, across, up);
    const keys = legend([{ name: "", keys: lines.map(({ name }, at) => [name, colours.categories[at]]) }], bottom + 32, width);
    const step = Math.ceil((22 * tried.length) / (width - 64));
    return drawing(width, keys.bottom, "Evidence for each number of clusters",
      stroke(`M${x(tried.indexOf(reported))} 6V${bottom}`, OTHER, { "stroke-width": 16 }), frame,
      tried.map((count, at) => at % step === 0 && label(x(at), bottom + 12, String(count), "middle")),
      label(x((tried.length - 1) / 2), bottom + 27, `Number of clusters (${reported} reported)`, "middle"),
      lines.map(({ values }, line) => {
        const points = values.flatMap((value, at) => (value === null ? [] : [[x(at), y(value)]]));
        const colour = colours.categories[line];
        return points.length > 0 && [stroke(`M${points.join("L")}`, colour, { class: "line", "stroke-width": line ? 1.2 : 2.4 }),
          points.map(([cx, cy]) => svg("circle", { cx, cy, r: 3, fill: colour }))];
      }), keys.node);
  };
  return figure("evidence", "The band marks the number that is reported.", draw);
}

function survivalFigure(file, chart, palette) {
  const draw = (room) => {
    const width = Math.min(room, 620), top = 8, bottom = 220, right = width - 18;
    const left = Math.max(56, widthOf(...chart.curves.map(({ name }) => name)) + 22);
    const x = (share) => rounded(left + (right - left) * share), xOf = (time) => x(time / chart.end);
    const y = (share) => rounded(bottom - (bottom - top) * share), colourOf = (curve) => palette[curve.group % palette.length];
    const keys = legend([{ name: `Log-rank p ${chart.p.startsWith("<") ? "" : "= "}${chart.p}`,
      keys: chart.curves.map((curve) => [`${curve.name} (${counted(curve.events, "event")})`, colourOf(curve)]) }],
    bottom + 44 + LINE * chart.curves.length, width);
    return drawing(width, keys.bottom, "Kaplan-Meier curves",
      leftAxis(left, [top, bottom], [0, 0.25, 0.5, 0.75, 1], y), bottomAxis(bottom, [left, right], chart.ticks, xOf),
      label(left - 42, bottom / 2, "Share with no event", "middle", { turned: true }),
      label((left + right) / 2, bottom + 27, clipped(chart.time, 44), "middle"),
      label(2, bottom + 34, "At risk", "start", { "font-weight": "bold" }),
      chart.curves.map((curve, line) => {
        const heights = Array.from(bytesOf(curve.shares), (level) => y(level / STEPS));
        const steps = heights.map((height, at) => (height === heights[at - 1] ? "" : `H${x(at / chart.points)}V${height}`));
        const marks = membersOf(curve.censored).map((at) => `M${x(at / chart.points)} ${heights[at] - 3}v6`);
        const row = bottom + 34 + LINE * (line + 1);
        return [
          stroke(`M${left} ${top}${steps.join("")}H${x((heights.length - 1) / chart.points)}`, colourOf(curve),
            { class: "curve", "stroke-width": 2 }),
          stroke(marks.join(""), colourOf(curve)), label(2, row, curve.name),
          curve.at_risk.map((count, at) => label(xOf(chart.ticks[at]), row, String(count), "middle"))];
      }), keys.node);
  };
  return figure(file, "Kaplan-Meier curves. A tick marks a follow-up that ended with no event. "
    + "This p is not corrected for other tests, or for other risk factors."
    + (chart.few_events ? " Few events are expected in one group, so it may be too small." : ""), draw);
}
