// Every entry with its age, history and evidence, and the search over them.

const ACTIONS = { edited: "reworded", retagged: "source or form changed", unknown: "already there" };
const ORDERS = {
  file: () => 0,
  newest: (a, b) => (a.age_days ?? -1) - (b.age_days ?? -1),
  oldest: (a, b) => (b.age_days ?? -1) - (a.age_days ?? -1),
  busiest: (a, b) => b.history.length - a.history.length,
};
const knownIds = new Set();

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function ageOf({ age_days: days, complete }) {
  if (days === null) return "not committed yet";
  if (days === 0) return complete ? "written today" : "age unknown";
  const span =
    days < 60
      ? counted(days, "day")
      : days < 731
        ? counted(Math.max(Math.floor(days / 30.44), 2), "month")
        : counted(Math.floor(days / 365.25), "year");
  return `${complete ? "" : "at least "}${span} old`;
}

function highlighted(text, words) {
  if (!words.length) return text;
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|")})`, "i");
  return text.split(pattern).map((part, n) => (n % 2 ? el("mark", part) : part));
}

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

function entryRow(entry, name, words, showsPlace, isCutOff) {
  const kind = EVIDENCE[evidenceKind(entry.origins[0])];
  const changes = entry.history.length - 1;
  const own = folded(`${entry.text} ${placeOf(entry)} ${entry.id}`);
  const facts = dotted(
    showsPlace && placeOf(entry),
    ageOf(entry),
    changes > 0 && counted(changes, "change"),
    el(`span.${kind.tone}`, kind.label.toLowerCase()),
    isCutOff && el("span.error", "past the host's limit, so not loaded"),
    words.some((word) => !own.includes(folded(word))) && el("mark", "found in its history or evidence"),
  );
  const body = () => [
    el("h4", "Evidence"),
    entry.origins.length ? entry.origins.map(evidence) : evidence(null),
    el("h4", "History"),
    el("ol.history", entry.history.map(versionRow)),
    el("p.commands", el("code", `${entry.path}:${entry.line}`), memgitCommand("blame", name)),
  ];
  return disclosure(el("span.main", el("span.text.clamped", highlighted(entry.text, words)), el("span.quiet", facts)), body);
}

/** Link to an entry in the list. One that is not there, as from a read-only file, gets plain text. */
function entryLink(entry, text) {
  if (!knownIds.has(entry.id)) return text;
  const link = withAttributes(el("a", text), { href: `#${entry.id}` });
  // Following the same link again changes no address, and so would do nothing.
  link.addEventListener("click", () => location.hash === link.hash && revealEntry());
  return link;
}

/** Open the entry that the address names. */
function revealEntry() {
  const id = location.hash.slice(1);
  if (!knownIds.has(id)) return;
  byId("file").value = byId("basis").value = "";
  byId("query").value = id;
  byId("query").dispatchEvent(new Event("input", { bubbles: true }));
  const details = byId("results").querySelector("details");
  details.open = true;
  details.firstChild.focus();
  byId("entries").scrollIntoView();
}

function showEntries({ entries, sizes, digest, commit }) {
  const [query, file, basis, order] = ["query", "file", "basis", "order"].map(byId);
  if (!entries.length) {
    byId("filters").hidden = true;
    return byId("results").append(el("p.empty", withCode("There are no entries yet. `memgit add TEXT` writes one.")));
  }
  const cutOff = new Set(sizes.flatMap((size) => size.not_loaded.map((id) => `${size.path} ${id}`)));
  const nameOf = namesFor({ entries, digest });
  // Outside edits shift lines, so then the last commit's are of no use.
  const isCommitted = commit && DIGEST_PARTS.every(({ key }) => digest[key].every((change) => change.commit));
  const exactPlace = (entry) => (isCommitted ? placeIn(commit, entry) : `${entry.path}:${entry.line}`);
  const kindOf = (entry) => evidenceKind(entry.origins[0]);
  const offer = (select, keyOf, labelOf) => {
    const counts = new Map();
    for (const key of entries.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
    for (const [key, count] of counts) select.add(new Option(`${labelOf(key)} (${number(count)})`, key));
  };
  offer(file, (entry) => entry.path, String);
  offer(basis, kindOf, (kind) => EVIDENCE[kind].label);
  for (const entry of entries) knownIds.add(entry.id);

  const ownText = (entry) => (entry.ownText ??= folded(entry.text));
  const searchable = (entry) =>
    (entry.searchable ??= folded(
      [
        `${entry.id} ${placeOf(entry)} ${entry.path}:${entry.line} ${entry.text}`,
        ...entry.history.flatMap((version) => [version.text, version.date]),
        ...entry.origins.flatMap((origin) => [origin.ref, origin.heading, ...origin.lines]),
      ].join("\n"),
    ));
  const update = () => {
    const words = query.value.split(/\s+/).filter(Boolean);
    const needles = words.map(folded);
    const found = entries
      .filter((entry) => (!file.value || entry.path === file.value) && (!basis.value || kindOf(entry) === basis.value))
      .filter((entry) => needles.every((needle) => searchable(entry).includes(needle)))
      .sort(ORDERS[order.value]);
    const isGrouped = order.value === "file" && !words.length;
    if (order.value === "file" && words.length) {
      // An entry that says the words itself comes before one whose past does.
      const says = new Set(found.filter((entry) => needles.every((needle) => ownText(entry).includes(needle))));
      found.sort((a, b) => says.has(b) - says.has(a));
    }
    const draw = (entry, previous) => [
      isGrouped && (!previous || placeOf(previous) !== placeOf(entry)) && el("h3.group", placeOf(entry)),
      entryRow(entry, nameOf(entry, exactPlace(entry)), words, !isGrouped, cutOff.has(`${entry.path} ${entry.id}`)),
    ];
    const total = counted(entries.length, "entry", "entries");
    byId("matches").textContent = found.length === entries.length ? total : `${number(found.length)} of ${total}`;
    byId("results").replaceChildren(found.length ? pagedList(found, draw, 50) : el("p.empty", "No entry matches."));
  };
  byId("filters").addEventListener("input", update);
  update();
}
