// One entry's row: its verdict, its sources and its history.

const ACTIONS = { edited: "reworded", retagged: "source or form changed", unknown: "already there" };

function versionRow(version, n, history) {
  const earlier = history[n + 1];
  const action = ACTIONS[version.action] ?? version.action;
  const isElsewhere = earlier && earlier.path !== version.path;
  const isReworded = earlier && earlier.text !== version.text;
  return el(
    "li",
    el("p", el("b", dayName(version.date)), " ", action, isElsewhere && `, from ${earlier.path} to ${version.path}`),
    el("p.quiet", dotted(commitName(version.commit), version.commit && version.subject)),
    isReworded && el("p.text", wordDiff(earlier.text, version.text)),
    !earlier && n > 0 && el("p.text", version.text),
  );
}

function entryBody(entry) {
  const name = entry.name !== lineOf(entry) && ["commands know it as ", el("code", entry.name)];
  return [
    verdictPart(entry),
    el("h4", "Where it came from"),
    sourcesOf(entry.origins),
    el("h4", "History"),
    el("ol.history", entry.history.map(versionRow)),
    el("div.foot", el("p.quiet", dotted(el("code", lineOf(entry)), name)), copyLinkButton(entry)),
  ];
}

function entryRow(entry, { terms, showsPlace, isCutOff }) {
  const changes = entry.history.length - 1;
  const facts = dotted(
    ...standingOf(entry),
    SOURCES[sourceKind(entry.origins[0])].label,
    ageOf(entry),
    changes > 0 && counted(changes, "change"),
    showsPlace && placeOf(entry),
    isCutOff && el("span.error", "past the size limit, so the agent does not load it"),
    !matcher(terms, "shown")(entry) && el("mark", "found in its history or evidence"),
  );
  const summary = el(
    "span.main",
    foundText(entry.text, terms),
    isInDoubt(entry) && el("span.reason.clamped", capitalised(entry.reason)),
    el("span.quiet", facts),
  );
  return disclosure(summary, () => entryBody(entry));
}
