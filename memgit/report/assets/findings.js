// What `memgit check` finds, with one row for all the findings of a kind.

const FIRST_FINDINGS = 5;
// Worst first.
const LEVELS = ["error", "warning", "note"];

const byLevel = (a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level);
const messageOf = (finding) => withCode(capitalised(finding.message));

/** Advice that names no command but the offered one would only repeat it. */
function remedyOf({ fix, offer }) {
  const commands = fix?.split("`").filter((_, n) => n % 2) ?? [];
  const isRepeat = commands.length === 1 && commands[0] === offer?.command;
  return [fix && !isRepeat && el("p.advice", withCode(capitalised(fix))), offer && offerBox(offer)];
}

/** List the findings, and give each remedy once, after all the findings that it is for. */
function listOf(findings, entryAt) {
  const line = (finding) =>
    el("div.finding", el("p.text", messageOf(finding)), el("p.quiet", placeLink(finding, entryAt)));
  const part = (alike) => el("div.alike", pagedList(alike, line, FIRST_FINDINGS), remedyOf(alike[0]));
  const byRemedy = Map.groupBy(findings, ({ fix, offer }) => `${fix}\n${offer?.command}`);
  return pagedList([...byRemedy.values()], part, FIRST_FINDINGS);
}

/** `findings` share a code. `title` is the summary's line on them, if it has one. */
function findingGroup(findings, title, entryAt) {
  const [first] = findings;
  const isAlone = findings.length === 1;
  const paths = new Set(findings.map((finding) => finding.path).filter(Boolean));
  const files = paths.size > 1 ? counted(paths.size, "file") : first.path;
  const several = title ? withCode(title) : [messageOf(first), `, and ${number(findings.length - 1)} more like it`];
  const summary = [
    badge(first.level, first.level),
    el(
      "span.main",
      el("span.text", isAlone ? messageOf(first) : several),
      el("span.quiet", dotted(isAlone ? lineOf(first) : files, first.code)),
    ),
  ];
  const body = () =>
    isAlone ? [remedyOf(first), el("p.quiet", placeLink(first, entryAt))] : listOf(findings, entryAt);
  return disclosure(summary, body);
}

function showFindings({ findings, summary, entries }) {
  const entryAt = entriesByLine(entries);
  const groups = Map.groupBy(findings.toSorted(byLevel), (finding) => `finding:${finding.code}`);
  const rowOf = ([kind, group]) => {
    const title = summary.find((line) => line.kind === kind)?.text;
    return withAttributes(el("li", findingGroup(group, title, entryAt)), { id: kind });
  };
  byId("findings").hidden = !findings.length;
  byId("findings").append(el("ul.rows", [...groups].map(rowOf)));
}
