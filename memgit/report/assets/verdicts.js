// What `memgit verify` concludes of an entry, in plain words.

// Worst first. Those with a `tone` put the entry in doubt.
const VERDICTS = {
  stale: { label: "out of date", menu: "out of date, or possibly so", tone: "error" },
  broken: { label: "names something that is gone", tone: "error" },
  unsupported: { label: "not backed by its source", tone: "error" },
  untrusted: { label: "from untrusted text", tone: "warning" },
  aged: { label: "may have expired", tone: "warning" },
  supported: { label: "backed by evidence" },
  unknown: { label: "not known if true" },
};

const isInDoubt = (entry) => Boolean(VERDICTS[entry.verdict].tone);
const isGuess = (entry) => entry.verdict === "stale" && !entry.certain;

function verdictLabel(entry) {
  const { label, tone } = VERDICTS[entry.verdict];
  if (isGuess(entry)) return badge("warning", `possibly ${label}`);
  return tone ? badge(tone, label) : label;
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
  const evidence = isInDoubt(entry) ? entry.evidence : furtherEvidence(entry);
  const byHand = `No command is sure to be right here. If the entry is wrong, change it at ${lineOf(entry)}.`;
  return [
    el("h4", "Verdict: ", isGuess(entry) && "possibly ", entry.verdict),
    !isInDoubt(entry) && el("p.text", capitalised(entry.reason)),
    evidence.map((cited) => quotation(cited)),
    entry.fix ? offerBox(entry.fix) : isInDoubt(entry) && el("p", byHand),
  ];
}
