// Links within the page, and to it from outside.

// What an entry's link starts with, now and in every earlier page: its id.
const ENTRY_LINK = /^m[0-9a-f]{10}/;
const SECTION_OF_KIND = { budget: "size", conflicts: "conflicts", finding: "findings", verdict: "entries" };

const hashOf = (name) => `#${encodeURI(name)}`;

function link(name, ...children) {
  const node = withAttributes(el("a", children), { href: hashOf(name) });
  // Following the same link again changes no address, and so would do nothing.
  node.addEventListener("click", () => location.hash === node.hash && dispatchEvent(new Event("hashchange")));
  return node;
}

const entriesByLine = (entries) => new Map(entries.map((entry) => [lineOf(entry), entry]));

/** Name a line of a file, as a link if one of the listed entries starts there. */
function placeLink(place, entryAt) {
  const entry = entryAt.get(lineOf(place));
  return entry ? link(entry.anchor, lineOf(place)) : lineOf(place);
}

const copyLinkButton = ({ anchor }) => copyButton("Copy link", new URL(hashOf(anchor), location.href).href);

/** Return what a link names. The present beats the past, and an id alone may name the same words in two places. */
function findLinked(name, { entries, digest }) {
  const tests = [(row) => row.anchor === name, (row) => row.id === name, (row) => row.former_anchors?.includes(name)];
  const namedIn = (rows) => tests.map((test) => rows.filter(test)).find((found) => found.length) ?? [];
  const living = namedIn(entries);
  return { entries: living, forgotten: living.length ? [] : namedIn(digest.forgotten) };
}

/** Scroll to a part of the page, and take the keyboard there. */
function goTo(part) {
  const stop = part.querySelector("summary, .gauge") ?? withAttributes(part, { tabindex: -1 });
  stop.focus({ preventScroll: true });
  part.scrollIntoView();
}

/** Show what the address names: an entry, or the rows behind one line of the summary. */
function followLink(report, entryList) {
  const name = location.hash.slice(1);
  const [kind, detail] = name.split(":");
  if (ENTRY_LINK.test(name)) {
    entryList.showLinked(findLinked(name, report));
    return goTo(byId("entries"));
  }
  if (!Object.hasOwn(SECTION_OF_KIND, kind)) return;
  if (kind === "verdict") entryList.showVerdict(detail);
  const group = kind === "finding" && byId(name);
  if (group) group.querySelector("details").open = true;
  goTo(group || byId(SECTION_OF_KIND[kind]));
}
