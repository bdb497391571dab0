// Pairs of entries that disagree, or may.

const FIRST_CONFLICTS = 4;

function laterEvidence({ ref, speaker, supported, line }) {
  const what = speaker ? "the user's last word" : "a later log";
  const says = { true: "says so", false: "does not say so", null: "does not clearly say so" }[supported];
  return quotation({ ref, lines: line ? [line] : [] }, `${what}, which ${says}`);
}

// A side has no heading, which is how `sourceKind` tells a source that was read.
const originsOfSide = (side) => (side.ref ? [{ ...side, heading: side.lines.length ? "" : null }] : []);

/** `entryAt` lacks the entries of read-only files, which the page does not list. */
function conflictRow(conflict, entryAt) {
  const claimOf = ({ entry }) => el("span", el("span.text.clamped", entry.text), el("span.quiet", placeOf(entry)));
  const summary = [
    conflict.certain ? badge("error", "conflict") : badge("faint", "possible"),
    el("span.main.pair", conflict.sides.map(claimOf)),
  ];
  const sideOf = (side, n) => {
    const entry = entryAt.get(lineOf(side.entry));
    const isRecommended = conflict.recommended && side.entry.id === conflict.winner;
    return el(
      "div",
      el("h4", dotted(n ? "Second" : "First", isRecommended && el("span.accent", "recommended"))),
      el("p", placeLink(side.entry, entryAt)),
      sourcesOf(entry?.origins ?? originsOfSide(side)),
      side.later && laterEvidence(side.later),
    );
  };
  const body = () => [
    el("div.pair", conflict.sides.map(sideOf)),
    el("h4", "To settle it"),
    conflict.recommended && el("p", `Recommended because ${conflict.reason}.`),
    !conflict.certain && el("p", "Both may be true. If one is wrong, change it in its file."),
    conflict.certain && !conflict.recommended && el("p", "Neither is recommended. Change the wrong one in its file."),
    conflict.offers.map(offerBox),
  ];
  return disclosure(summary, body);
}

function showConflicts({ conflicts, entries }) {
  const entryAt = entriesByLine(entries);
  const draw = (conflict) => conflictRow(conflict, entryAt);
  byId("conflicts").hidden = !conflicts.length;
  byId("conflicts").append(pagedList(conflicts, draw, FIRST_CONFLICTS));
}
