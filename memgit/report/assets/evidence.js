// Where an entry came from, and who said it.

const SOURCES = {
  recorded: { label: "recorded source", note: "recorded as its source, and says so" },
  unclear: { label: "unconfirmed source", note: "recorded as its source, but may not say this" },
  outside: { label: "unchecked source", note: "recorded as its source, but cannot be read from here" },
  inferred: { label: "likely source", note: "a likely source, found by its words" },
  doubtful: { label: "doubtful source", note: "recorded as its source, but is missing or does not say this" },
  none: { label: "no source" },
};
const SPEAKERS = {
  user: "said by the user",
  model: "said by the agent",
  tool: "from a tool's output",
  unknown: "speaker unknown",
};

function sourceKind(origin) {
  if (!origin) return "none";
  if (origin.basis === "inferred") return "inferred";
  if (origin.supported !== null) return origin.supported ? "recorded" : "doubtful";
  // Only a source that was read has a heading.
  return origin.heading === null ? "outside" : "unclear";
}

/** Show the lines of a log or a conversation, under the name that `memgit source` takes. */
function quotation({ ref, date, heading, speaker, lines }, note) {
  const day = date && !ref.includes(date) && dayName(date);
  const title = !ref.endsWith(`#${heading}`) && heading;
  return el(
    "div.origin",
    el("p.quiet", dotted(el("code", ref), day, SPEAKERS[speaker] ?? title, note)),
    lines.length > 0 && el("blockquote", lines.map((line) => el("p.text", line))),
  );
}

function sourceNote(origin) {
  const { note } = SOURCES[sourceKind(origin)];
  if (origin.basis !== "inferred" || origin.supported) return note;
  return `${note}; it ${origin.supported === null ? "may" : "does"} not say this`;
}

/** The best source alone shows at first, since several long ones would push a row's command out of sight. */
function sourcesOf(origins) {
  if (!origins.length) return el("p.quiet", "No source is recorded, and none was found.");
  const [best, ...others] = origins.map((origin) => quotation(origin, sourceNote(origin)));
  const showOthers = () => {
    more.replaceWith(...others);
    withAttributes(others[0], { tabindex: -1 }).focus();
  };
  const more = button("button.more", showOthers, `Show ${counted(others.length, "other source")}`);
  return [best, others.length > 0 && more];
}
