// What was added, changed and forgotten in the period.

const FIRST_CHANGES = 6;
const ADDED = { key: "added", name: "Added", sign: "+", tone: "accent" };
const CHANGED = { key: "changed", name: "Changed", sign: "~", tone: "warning" };
const FORGOTTEN = { key: "forgotten", name: "Forgotten", sign: "−", tone: "error" };
const DIGEST_PARTS = [ADDED, CHANGED, FORGOTTEN];

function remarkOn(change) {
  if (change.passing) return "added in this period too";
  if (change.was_in) return `was in ${change.was_in}`;
  return change.action === "retagged" && !change.was && "its source changed";
}

function changeSummary(part, text, facts) {
  const sign = withAttributes(el(`span.sign.${part.tone}`, part.sign), { role: "img", "aria-label": part.name });
  return [sign, el("span.main", text, el("span.quiet", dotted(...facts)))];
}

function undoPart({ undo, no_undo: reason }) {
  return [el("h4", "To take it back"), undo ? offerBox(undo) : el("p.no-offer", withCode(capitalised(reason)))];
}

const commitOf = (change) => el("p.quiet", dotted(commitName(change.commit), change.subject));

function forgottenRow(change, terms = []) {
  const text = foundText(change.text, terms);
  const facts = [`forgotten ${dayName(change.date)}`, placeOf(change), remarkOn(change)];
  const body = () => [
    change.was && [el("h4", "When the period began"), el("p.text", change.was)],
    undoPart(change),
    el("div.foot", commitOf(change), copyLinkButton(change)),
  ];
  return disclosure(changeSummary(FORGOTTEN, text, facts), body);
}

/** `entry` is what the change left in the list of entries. */
function changeRow(change, part, entry) {
  const text = change.was ? el("span.text", wordDiff(change.was, change.text)) : el("span.text.clamped", change.text);
  const facts = [entry && isInDoubt(entry) && verdictLabel(entry), SPEAKERS[entry?.speaker], placeOf(change)];
  const body = () => [
    entry && [el("h4", "Where it came from"), sourcesOf(entry.origins)],
    undoPart(change),
    el("div.foot", commitOf(change), entry && link(entry.anchor, "Show its verdict and history")),
  ];
  return disclosure(changeSummary(part, text, [...facts, remarkOn(change)]), body);
}

function showDigest({ digest, commit, entries }) {
  const rows = DIGEST_PARTS.flatMap((part) => digest[part.key].map((change) => ({ change, part })));
  rows.sort((a, b) => b.change.date.localeCompare(a.change.date));
  byId("changes-title").textContent = `Changes since ${dayName(digest.since)}`;
  if (!rows.length) {
    const message = commit ? "Nothing was added, changed or forgotten." : "There is no commit to compare with yet.";
    return byId("changes").append(el("p.empty", message));
  }
  const entryByAnchor = new Map(entries.map((entry) => [entry.anchor, entry]));
  const draw = ({ change, part }, previous) => [
    change.date !== previous?.change.date && el("h3.group", dayName(change.date)),
    part === FORGOTTEN ? forgottenRow(change) : changeRow(change, part, entryByAnchor.get(change.anchor)),
  ];
  const views = [
    { name: "All", rows },
    ...DIGEST_PARTS.map((part) => ({ name: part.name, rows: rows.filter((row) => row.part === part) })),
  ];
  const list = el("div");
  const show = (view) => {
    const nothing = el("p.empty", `Nothing was ${view.name.toLowerCase()}.`);
    list.replaceChildren(view.rows.length ? pagedList(view.rows, draw, FIRST_CHANGES) : nothing);
  };
  const label = (view) => [view.name, " ", el("b", number(view.rows.length))];
  byId("changes").append(el("div.tabs", chooser("button.tab", views, label, show, views[0])), list);
}
