// What `memgit verify` concludes of an entry, under the names that it prints.

// Worst first. Those with a `tone` put the entry in doubt.
const VERDICTS = {
  stale: { meaning: "Later evidence gives another value or state.", tone: "error" },
  broken: { meaning: "It names something that the project no longer has.", tone: "error" },
  unsupported: { meaning: "The source that it cites is missing, or says otherwise.", tone: "error" },
  untrusted: { meaning: "It gives an order that only a tool's output or untrusted text supports.", tone: "warning" },
  aged: { meaning: "It was written for a time that has passed.", tone: "warning" },
  supported: { meaning: "Evidence agreed with it on the day given. It may have changed since." },
  unknown: { meaning: "The evidence is silent, unclear or not on this machine." },
};
const POSSIBLY_STALE = {
  name: "possibly stale",
  meaning: "Later evidence seems to give another value or state, but it is not certain.",
  tone: "warning",
};

const isInDoubt = (entry) => Boolean(VERDICTS[entry.verdict].tone);

function verdictOf({ verdict, certain }) {
  return verdict === "stale" && !certain ? POSSIBLY_STALE : { name: verdict, ...VERDICTS[verdict] };
}

function verdictLabel(entry) {
  const { name, tone } = verdictOf(entry);
  return tone ? badge(tone, name) : name;
}

/** Say what the verdicts of these entries mean, worst first. */
function verdictKey(entries) {
  const rankOf = (entry) => Object.keys(VERDICTS).indexOf(entry.verdict);
  const worstFirst = entries.toSorted((a, b) => rankOf(a) - rankOf(b) || b.certain - a.certain);
  const byName = new Map(worstFirst.map(verdictOf).map((verdict) => [verdict.name, verdict]));
  const line = ({ name, tone, meaning }) => el("li", badge(tone ?? "faint", name), " ", el("span.quiet", meaning));
  return [...byName.values()].map(line);
}

/** Return the verdict, the speaker and the last day of confirmation, for one line of a row. */
function standingOf(entry) {
  const confirmation = entry.confirmed && `last confirmed ${dayName(entry.confirmed)}`;
  return [verdictLabel(entry), confirmation, SPEAKERS[entry.speaker]];
}

/** Leave out the evidence that stands under the entry's sources already, line for line. */
function furtherEvidence({ evidence, origins }) {
  const repeats = (cited, origin) => origin.ref === cited.ref && cited.lines.every((l) => origin.lines.includes(l));
  return evidence.filter((cited) => !origins.some((origin) => repeats(cited, origin)));
}

function verdictPart(entry) {
  const { name, meaning } = verdictOf(entry);
  const evidence = isInDoubt(entry) ? entry.evidence : furtherEvidence(entry);
  const byHand = `No command is sure to be right here. If the entry is wrong, change it at ${lineOf(entry)}.`;
  return [
    el("h4", `Verdict: ${name}`),
    isInDoubt(entry) && el("p.quiet", meaning),
    !isInDoubt(entry) && el("p.text", capitalised(entry.reason)),
    evidence.map((cited) => quotation(cited)),
    entry.fix ? offerBox(entry.fix) : isInDoubt(entry) && el("p", byHand),
  ];
}
