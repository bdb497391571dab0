// Size against limits: a gauge for each limit, and a chart of the chosen one.

const share = (size) => size.used / size.limit;
const isOver = (size) => size.used > size.limit;
const percent = (size) => `${number((isOver(size) ? Math.ceil : Math.floor)((100 * size.used) / size.limit))}%`;
const isLineLength = (size) => size.unit === "characters a line";
const unitName = (size) => (isLineLength(size) ? "characters in the longest line" : size.unit);
const usage = (size) => `${number(size.used)} of ${size.advisory ? "about " : ""}${number(size.limit)}`;

function sizeTone(size) {
  if (isOver(size) && !size.advisory) return "error";
  return share(size) > 0.9 ? "warning" : "plain";
}

/** Broken limits come first, the firm ones before those that are advice. The rest keep their order. */
function brokenFirst(sizes) {
  const rank = (size) => (isOver(size) ? Number(size.advisory) : 2);
  return sizes.toSorted((a, b) => rank(a) - rank(b));
}

/** Return the size to chart at first: a broken limit, or else the fullest of the firm limits on a whole file. */
function leadingSize(sizes) {
  const firm = sizes.filter((size) => !size.advisory && !isLineLength(size));
  return sizes.find(isOver) ?? firm.sort((a, b) => share(b) - share(a))[0] ?? sizes[0];
}

function gauge(size) {
  const fill = el("span");
  fill.style.width = `${Math.min(share(size), 1) * 100}%`;
  const tone = sizeTone(size);
  return [
    el("span.quiet", dotted(size.path, isOver(size) && el(`b.${tone}`, "over the limit"))),
    el("span", el("b", usage(size)), " ", isLineLength(size) ? "in the longest line" : size.unit),
    el(`span.bar.${tone}`, fill),
  ];
}

function chartNotes(size, hasChart) {
  const peak = peakOf(size);
  const cutOff = size.not_loaded.length;
  const limit = `Today's limit: ${number(size.limit)} ${unitName(size)} (${size.origin})`;
  const isOffChart = hasChart && isFarBelow(size);
  return [
    el("p", hasChart && !isOffChart && el("span.legend"), limit, isOffChart ? ", far above this chart." : "."),
    hasChart && el("p.peak", `Largest on ${dayName(peak.day)}: ${number(peak.used)} ${unitName(size)}.`),
    cutOff > 0 && el("p.error", `The agent does not load ${counted(cutOff, "entry", "entries")} past this limit.`),
  ];
}

function showSizes(report) {
  const sizes = brokenFirst(report.sizes);
  if (!sizes.length) return byId("size").append(el("p.empty", "No file here has a size limit."));
  const [gauges, readout, frame, notes] = [el("div.gauges"), el("p.readout"), el("div.chart"), el("figcaption")];
  byId("size").append(el("div.card", gauges, el("figure", readout, frame, notes)));
  let shown, width;
  const show = (size) => {
    [shown, width] = [size, frame.clientWidth];
    const hasChart = size.points.length > 1;
    readout.replaceChildren(hasChart ? "" : "The chart begins once there is a commit from an earlier day.");
    frame.replaceChildren(hasChart ? chart(size, width, readout) : "");
    notes.replaceChildren(el("div.quiet", chartNotes(size, hasChart)));
  };
  gauges.append(...chooser("button.gauge", sizes, gauge, show, leadingSize(sizes)));
  new ResizeObserver(() => frame.clientWidth !== width && requestAnimationFrame(() => show(shown))).observe(frame);
}
