// What was added, changed and forgotten in the period.

const DIGEST_PARTS = [
  { key: "added", name: "Added", sign: "+", tone: "good" },
  { key: "changed", name: "Changed", sign: "~", tone: "warning" },
  { key: "forgotten", name: "Forgotten", sign: "−", tone: "error" },
];

function changeRow({ change, part, name }, previous) {
  const isEdit = change.was && change.action !== "removed";
  // In a long text, struck words drown the rest, so they wait until the row is opened.
  const text = isEdit
    ? el(change.was.length > 120 ? "span.text.long" : "span.text", wordDiff(change.was, change.text))
    : el("span.text.clamped", change.text);
  const remark = change.passing
    ? "added in this period too"
    : change.was_in
      ? `was in ${change.was_in}`
      : change.action === "retagged" && !change.was && "its source changed";
  const summary = [
    withAttributes(el(`span.sign.${part.tone}`, part.sign), { role: "img", "aria-label": part.name }),
    el("span.main", text, el("span.quiet", dotted(placeOf(change), remark))),
  ];
  const body = () => [
    change.was && !isEdit && [el("h4", "When the period began"), el("p.text", change.was)],
    el("p.quiet", dotted(commitName(change.commit), change.subject)),
    change.action === "removed"
      ? el("p.commands", memgitCommand("log", name), change.commit && memgitCommand("undo", name))
      : el("p", entryLink(change, "Show its history and evidence")),
  ];
  return [change.date !== previous?.change.date && el("h3.group", dayName(change.date)), disclosure(summary, body)];
}

function showDigest({ digest, commit, entries }) {
  const nameOf = namesFor({ entries, digest });
  const lastPlace = (change) => (change.commit ? placeIn(change.commit, change, "~1") : placeIn(commit, change));
  const rowOf = (change, part) => ({ change, part, name: change.line && nameOf(change, lastPlace(change)) });
  const rows = DIGEST_PARTS.flatMap((part) => digest[part.key].map((change) => rowOf(change, part)));
  rows.sort((a, b) => b.change.date.localeCompare(a.change.date));
  byId("changes-title").textContent = `Changes since ${dayName(digest.since)}`;
  if (!rows.length) {
    const message = commit ? "Nothing was added, changed or forgotten." : "There is no commit to compare with yet.";
    return byId("changes").append(el("p.empty", message));
  }
  const views = [
    { name: "All", rows },
    ...DIGEST_PARTS.map((part) => ({ name: part.name, rows: rows.filter((row) => row.part === part) })),
  ];
  const list = el("div");
  const show = (view) =>
    list.replaceChildren(
      view.rows.length ? pagedList(view.rows, changeRow, 6) : el("p.empty", `Nothing was ${view.name.toLowerCase()}.`),
    );
  const label = (view) => [view.name, " ", el("b", number(view.rows.length))];
  byId("changes").append(el("div.tabs", chooser("button.tab", views, label, show, views[0])), list);
}
