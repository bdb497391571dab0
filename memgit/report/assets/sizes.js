// Size against budget: a gauge for each limit, and a chart of the chosen one.

const share = (size) => size.used / size.limit;
const percent = (size) => `${number((size.used > size.limit ? Math.ceil : Math.floor)((100 * size.used) / size.limit))}%`;
const sizeTone = (size) => (share(size) > 1 && !size.advisory ? "error" : share(size) > 0.9 ? "warning" : "good");
const isLineLength = (size) => size.unit === "characters a line";
const unitName = (size) => (isLineLength(size) ? "characters in the longest line" : size.unit);
const peakOf = (size) => Math.max(...size.points.map(([, used]) => used));
// Drawn to the scale of its budget, such a file would be a flat line.
const isFarBelow = (size) => peakOf(size) < size.limit / 5;
const usage = (size) => `${number(size.used)} of ${size.advisory ? "about " : ""}${number(size.limit)}`;

/** Return the fullest of the firm limits on a whole file. */
function leadingSize(sizes) {
  const firm = sizes.filter((size) => !size.advisory && !isLineLength(size));
  return firm.sort((a, b) => share(b) - share(a))[0] ?? sizes[0];
}

function svg(tag, attributes, ...children) {
  const node = withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...children);
  return node;
}

function gauge(size) {
  const fill = el("span");
  fill.style.width = `${Math.min(share(size), 1) * 100}%`;
  return [
    el("span.quiet", size.path),
    el("span", el("b", usage(size)), " ", isLineLength(size) ? "in the longest line" : size.unit),
    el(`span.bar.${sizeTone(size)}`, fill),
  ];
}

function roundStep(span, count) {
  const power = 10 ** Math.floor(Math.log10(Math.max(span / count, 1)));
  return [1, 2, 5, 10].find((factor) => factor * power >= span / count) * power;
}

/** Return about `count` labelled moments: first days of months, or days for a short span. */
function timeTicks(start, end, count) {
  const days = (end - start) / DAY_MS;
  const name = (time, parts) => new Date(time).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
  const ticks = [];
  if (days < 90) {
    for (let time = end; time >= start; time -= Math.ceil(days / count) * DAY_MS) {
      ticks.push([time, name(time, { day: "numeric", month: "short" })]);
    }
    return ticks;
  }
  const first = new Date(start);
  for (let month = first.getUTCMonth() + 1; ; month += Math.ceil(days / 30 / count)) {
    const time = Date.UTC(first.getUTCFullYear(), month);
    if (time > end) return ticks;
    ticks.push([time, name(time, days > 330 ? { month: "short", year: "numeric" } : { month: "short" })]);
  }
}

/** Draw at the real width, so that labels keep their size on a narrow screen. */
function chart(size, width, readout) {
  const points = size.points.map(([day, used]) => ({ day, used, time: Date.parse(day) }));
  const [start, end] = [points[0].time, points.at(-1).time];
  const most = (isFarBelow(size) ? Math.max(peakOf(size), 1) : Math.max(peakOf(size), size.limit)) * 1.12;
  const [left, right, top, bottom] = [14 + 7 * number(Math.round(most)).length, width - 20, 6, 184];
  const x = (time) => left + ((time - start) / (end - start)) * (right - left);
  const y = (used) => bottom - (used / most) * (bottom - top);
  const rule = (kind, used) => svg("line", { class: kind, x1: left, x2: right, y1: y(used), y2: y(used) });
  const label = (text, across, down, anchor) => svg("text", { x: across, y: down, "text-anchor": anchor }, text);

  const plot = svg("svg", {
    width,
    height: bottom + 26,
    tabindex: 0,
    role: "slider",
    "aria-label": `${size.path}: ${unitName(size)} by day`,
    "aria-valuemin": 0,
    "aria-valuemax": points.length - 1,
  });
  for (let used = 0; used <= most; used += roundStep(most, 5)) {
    plot.append(rule("grid", used), label(number(used), left - 8, y(used) + 4, "end"));
  }
  for (const [time, name] of timeTicks(start, end, Math.max(width / 110, 3))) {
    plot.append(label(name, x(time), bottom + 19, "middle"));
  }
  const steps = (height) => points.map((p, n) => `${n ? `H${x(p.time)}V` : `M${left},`}${height(p.used)}`).join("");
  const dot = svg("circle", { class: "dot", r: 4.5 });
  plot.append(
    svg("path", { class: "area", d: `${steps((used) => y(Math.min(used, size.limit)))}V${bottom}H${left}Z` }),
    svg("path", { class: "excess", d: `${steps((used) => y(Math.max(used, size.limit)))}V${y(size.limit)}H${left}Z` }),
    isFarBelow(size) ? "" : rule("limit", size.limit),
    svg("path", { class: "line", d: steps(y) }),
    dot,
  );

  let at;
  const pick = (n) => {
    at = Math.max(0, Math.min(n, points.length - 1));
    const { day, used, time } = points[at];
    const then = { ...size, used };
    withAttributes(dot, { cx: x(time), cy: y(used) });
    readout.replaceChildren(el("b", dayName(day)), ` ${number(used)} ${unitName(size)}, ${percent(then)} of the budget`);
    withAttributes(plot, { "aria-valuenow": at, "aria-valuetext": readout.textContent });
  };
  const follow = (event) => {
    const across = event.clientX - plot.getBoundingClientRect().left;
    pick(points.findLastIndex((point) => x(point.time) <= across + 2));
  };
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("mouseleave", () => pick(points.length));
  plot.addEventListener("keydown", (event) => {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: points.length }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    pick(next);
  });
  pick(points.length);
  return plot;
}

function showSizes({ sizes }) {
  if (!sizes.length) return byId("size").append(el("p.empty", "No file here has a budget yet."));
  const [gauges, readout, frame, note] = [el("div.gauges"), el("p.readout"), el("div.chart"), el("p.quiet")];
  byId("size").append(el("div.card", gauges, el("figure", readout, frame, note)));
  let shown, width;
  const show = (size) => {
    [shown, width] = [size, frame.clientWidth];
    const hasPast = size.points.length > 1;
    readout.replaceChildren(hasPast ? "" : "The chart begins once there is a commit from an earlier day.");
    frame.replaceChildren(hasPast ? chart(size, width, readout) : "");
    const cut = size.not_loaded.length;
    note.replaceChildren(
      hasPast && !isFarBelow(size) ? el("span.legend") : "",
      `Today's budget: ${number(size.limit)} ${unitName(size)} (${size.origin})`,
      hasPast && isFarBelow(size) ? ", far above this chart." : ".",
      cut ? ` The host cuts off ${counted(cut, "entry", "entries")}.` : "",
    );
  };
  gauges.append(...chooser("button.gauge", sizes, gauge, show, leadingSize(sizes)));
  new ResizeObserver(() => frame.clientWidth !== width && requestAnimationFrame(() => show(shown))).observe(frame);
}
