// Open conflicts, and what `memgit check` finds.

function findingRow(finding) {
  const place = finding.path && (finding.line ? `${finding.path}:${finding.line}` : finding.path);
  return el(
    "div.finding",
    el(`span.badge.${finding.level}`, finding.level),
    el(
      "div.main",
      el("p.text", finding.message),
      el("p.quiet", dotted(place, finding.code, finding.fix && withCode(finding.fix))),
    ),
  );
}

function conflictRow(conflict) {
  const names = conflict.sides.map((side) => side.name);
  const winner = conflict.sides.find((side) => side.entry.id === conflict.winner);
  const claimOf = ({ entry }) => el("span", el("span.text.clamped", entry.text), el("span.quiet", placeOf(entry)));
  const summary = [
    conflict.certain ? el("span.badge.error", "conflict") : el("span.badge", "possible"),
    el("span.main.pair", conflict.sides.map(claimOf)),
  ];
  const sideOf = (side, n) =>
    el(
      "div",
      el("h4", n ? "Second" : "First", conflict.recommended && side === winner && el("span.good", " · recommended")),
      el("p", entryLink(side.entry, `${side.entry.path}:${side.entry.line}`)),
      // A side has no heading, which is how `evidence` tells a source that was read.
      evidence({ ...side, heading: side.lines.length ? "" : null }),
      side.later && laterEvidence(side.later),
    );
  const recommendation = () => [
    el("h4", "To settle it"),
    el("p", `Recommended because ${conflict.reason}.`),
    conflict.settled && el("p", withCode("The evidence is firm, so a plain `memgit resolve` settles this too.")),
    el("p.commands", memgitCommand("resolve", ...names, "--keep", winner.name)),
  ];
  const noRecommendation = () => [
    el("h4", "If both hold"),
    el("p.commands", memgitCommand("resolve", ...names, "--compatible")),
    el("p.quiet", withCode("If one side is wrong, `memgit resolve --help` says how to choose.")),
  ];
  const body = () => [
    el("div.pair", conflict.sides.map(sideOf)),
    ...(conflict.recommended ? recommendation() : noRecommendation()),
  ];
  return disclosure(summary, body);
}

function laterEvidence(later) {
  const verdict = { true: "says so", false: "does not say so", null: "does not clearly say so" }[later.supported];
  return el(
    "div.origin",
    el("p.quiet", dotted(el("code", later.ref), `${later.speaker ? "the user's last word" : "a later log"}, which ${verdict}`)),
    later.line && el("blockquote", el("p.text", later.line)),
  );
}

function showAttention({ conflicts, findings }) {
  const part = (items, title, draw) => items.length > 0 && [el("h3", title), pagedList(items, draw, 4)];
  const certain = conflicts.filter((conflict) => conflict.certain).length;
  const open = counted(conflicts.length, "open conflict");
  const parts = [
    part(conflicts, certain < conflicts.length ? `${open}, ${number(certain)} of them certain` : open, conflictRow),
    part(findings, counted(findings.length, "finding"), findingRow),
  ];
  byId("attention").append(
    parts.some(Boolean) ? el("div", parts) : el("p.empty", "No open conflicts, and no findings."),
  );
}
