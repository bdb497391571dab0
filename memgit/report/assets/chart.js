// One file's size from day to day, against one of its limits.

const AIM_PIXELS = 4;

// Drawn to the scale of its limit, such a file would be a flat line.
const isFarBelow = (size) => peakOf(size).used < size.limit / 5;

/** Return the first day on which the file was at its largest, and its size then. */
function peakOf(size) {
  const [day, used] = size.points.reduce((peak, point) => (point[1] > peak[1] ? point : peak));
  return { day, used };
}

function svg(tag, attributes, ...children) {
  const node = withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...children);
  return node;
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
  const peak = peakOf(size).used;
  const most = (isFarBelow(size) ? Math.max(peak, 1) : Math.max(peak, size.limit)) * 1.12;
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
    readout.replaceChildren(el("b", dayName(day)), ` ${number(used)} ${unitName(size)}, ${percent(then)} of the limit`);
    withAttributes(plot, { "aria-valuenow": at, "aria-valuetext": readout.textContent });
  };
  const follow = (event) => {
    const across = event.clientX - plot.getBoundingClientRect().left;
    const pointAt = (pixel) => Math.max(points.findLastIndex((point) => x(point.time) <= pixel), 0);
    // A day can be narrower than a hand can aim, and a reader who points at a spike means its top.
    const near = points.slice(pointAt(across - AIM_PIXELS), pointAt(across + AIM_PIXELS) + 1);
    pick(points.indexOf(near.reduce((highest, point) => (point.used > highest.used ? point : highest))));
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
