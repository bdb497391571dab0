// The first screen: what is wrong, what to do next, and the way to each part of the page.

function headline({ summary, entries }) {
  const isUrgent = summary.some((line) => line.level !== "note");
  if (isUrgent) return `${counted(summary.length, "thing needs", "things need")} your attention`;
  if (summary.length) return "Nothing is urgent";
  return `Nothing wrong was found in ${counted(entries.length, "entry", "entries")}`;
}

function summaryLine({ level, kind, text, next, command }) {
  return el(
    "li",
    el("p", badge(level, level), " ", link(kind, withCode(text))),
    el("p.next", withCode(next)),
    command && el("div.terminal", el("p.quiet", "To see it in a terminal"), commandLine(command)),
  );
}

function sectionLinks({ digest, conflicts, findings, sizes, entries }) {
  const changes = DIGEST_PARTS.reduce((sum, { key }) => sum + digest[key].length, 0);
  const broken = sizes.filter(isOver).length;
  return [
    link("changes", counted(changes, "change")),
    conflicts.length > 0 && link("conflicts", `${counted(conflicts.length, "pair")} to compare`),
    findings.length > 0 && link("findings", counted(findings.length, "finding")),
    link("size", broken ? `${counted(broken, "size limit")} broken` : "Size"),
    link("entries", counted(entries.length, "entry", "entries")),
  ].filter(Boolean);
}

function showSummary(report) {
  const { name, summary } = report;
  document.title = `${name}: memory report`;
  byId("name").textContent = name;
  byId("root").textContent = name;
  const state = report.commit ? ["commit ", commitName(report.commit)] : "no history yet";
  byId("about").append(el("span", dotted(dayName(report.today), `${report.layout} layout`, state)));

  const isAllWell = !summary.length && !report.sizes.some(isOver);
  byId("summary-title").textContent = headline(report);
  byId("summary-title").classList.toggle("good", isAllWell);
  if (summary.length) byId("summary-title").after(el("ul.rows", summary.map(summaryLine)));
  byId("sections").append(...sectionLinks(report));
}
