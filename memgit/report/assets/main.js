// The top of the page, the theme and the keys.

function showOverview(report) {
  const { digest, conflicts, findings, entries } = report;
  const size = leadingSize(report.sizes);
  const tile = (target, name, figure, note) =>
    withAttributes(el("a", el("span.quiet", name), el("b", figure), el("span.quiet", note)), { href: `#${target}` });
  const tally = ({ key, sign, tone }) => [
    el(`span.${digest[key].length ? tone : "faint"}`, sign + number(digest[key].length)),
    " ",
  ];
  const isUrgent = conflicts.some((conflict) => conflict.certain) || findings.some(({ level }) => level === "error");
  const traced = entries.filter((entry) => !["doubtful", "none"].includes(evidenceKind(entry.origins[0])));
  document.title = `${report.name}: memory report`;
  byId("name").textContent = report.name;
  byId("about").append(
    ...dotted(
      dayName(report.today),
      `${report.layout} layout`,
      report.commit ? commitName(report.commit) : "no history yet",
      report.shallow && "shallow clone",
    ),
  );
  byId("overview").append(
    size
      ? tile("size", "Budget used", el(`span.${sizeTone(size)}`, percent(size)), `${usage(size)} ${size.unit}`)
      : tile("size", "Budget used", "–", "no file has one"),
    tile(
      "changes",
      "Changes",
      DIGEST_PARTS.map(tally),
      `since ${dayName(digest.since)}`,
    ),
    tile(
      "attention",
      "To look at",
      el(isUrgent ? "span.error" : "span", number(conflicts.length + findings.length)),
      `${counted(conflicts.length, "conflict")}, ${counted(findings.length, "finding")}`,
    ),
    tile("entries", "Entries", number(entries.length), `${number(traced.length)} with a source`),
  );
}

/** The system chooses the theme until the reader does. */
function offerTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const name = () => (byId("theme").textContent = isDark() ? "Light theme" : "Dark theme");
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    name();
  });
  system.addEventListener("change", name);
  name();
}

function onKey(event) {
  const { key, target } = event;
  const query = byId("query");
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "/" && !target.matches("input, select")) {
    event.preventDefault();
    byId("entries").scrollIntoView();
    query.focus();
    query.select();
  } else if ((key === "ArrowDown" || key === "ArrowUp") && target.matches("summary, #query")) {
    const stops = [...target.closest("section").querySelectorAll("#query, summary, .more:not([hidden])")];
    const next = stops[stops.indexOf(target) + (key === "ArrowDown" ? 1 : -1)];
    if (next) event.preventDefault();
    next?.focus();
  }
}

const report = JSON.parse(byId("data").textContent);
offerTheme();
for (const show of [showOverview, showSizes, showDigest, showAttention, showEntries]) show(report);
addEventListener("keydown", onKey);
addEventListener("hashchange", revealEntry);
revealEntry();
