// The principal components, and survival curves.

function componentsFigure(content) {
  const { names, tracks } = columnsOf(content, Infinity), { points, axes } = content;
  const select = html("select", {}, tracks.map(({ name }, at) => html("option", { value: at }, name)));
  const radius = rounded(clamp(45 / Math.sqrt(points.length), 1.5, 4.5));
  const [across, up] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]), low = quantile(values, 0), high = quantile(values, 1);
    const margin = 0.05 * (high - low) || 1;
    return [low - margin, high + margin];
  });
  const draw = (width) => {
    const track = tracks[select.value], left = 52, right = width - 12, top = 6;
    const bottom = clamp(0.75 * width, 260, 440), keys = legend([track], bottom + 32, width);
    const x = (value) => left + ((right - left) * (value - across[0])) / (across[1] - across[0]);
    const y = (value) => bottom - ((bottom - top) * (value - up[0])) / (up[1] - up[0]);
    const dots = svg("g", { class: "points", stroke: "#55626f", "stroke-width": radius > 2 ? 0.5 : 0 },
      points.map((point, at) => Object.assign(svg("circle", { cx: rounded(x(point[0])),
        cy: rounded(y(point[1])), r: radius, fill: track.colourOf(track.values[at]) }), { at })));
    withTooltip(dots, ({ target: { at } }) => [names[at], ...tracks.slice(0, 12).map((each) =>
      `${each.name}: ${each.textOf(each.values[at])}`)].join("\n"));
    return sheet(width, keys.bottom, "Principal components",
      leftAxis(left, [top, bottom], ticks(...up), y), bottomAxis(bottom, [left, right], ticks(...across), x),
      label(8, bottom / 2, axes[1], "middle", { turned: true }),
      label((left + right) / 2, bottom + 27, axes[0], "middle"), dots, keys.node);
  };
  return figure("components", `${content.column_title}, placed so that like ones lie close.`, draw,
    html("label", {}, "Colour by ", select));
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
    return sheet(width, keys.bottom, "Kaplan-Meier curves",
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
    + (chart.few_events ? " Few events are expected in one group, so it may be far too small." : ""), draw);
}
