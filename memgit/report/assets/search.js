// Finding words and "quoted phrases" in entries, their past and their evidence.

// A phrase may still lack its closing mark, as it does while it is typed.
const TERM = /["“”]([^"“”]*)["“”]?|\S+/g;
const searchTexts = new WeakMap();

/** Case, accents, line breaks and Markdown's marks of emphasis make no difference to a search. */
function folded(text) {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f*`]/g, "");
  return bare.replace(/\s{2,}|[^\S ]/g, " ").replaceAll("’", "'").toLowerCase();
}

function termsOf(query) {
  const terms = [...query.matchAll(TERM)].map(([word, phrase]) => (phrase ?? word).trim());
  return terms.filter((term) => folded(term).trim());
}

/** Return what a row shows of itself, and all that can be searched in it. It is an entry, or a forgotten one. */
function searchTextOf(row) {
  if (!searchTexts.has(row)) {
    const { history = [], origins = [], evidence = [] } = row;
    const shown = [row.text, placeOf(row), lineOf(row), row.id];
    const past = [row.was, ...history.flatMap((version) => [version.text, version.date])];
    const cited = [...origins, ...evidence].flatMap(({ ref, heading, lines }) => [ref, heading, ...lines]);
    // No term has a line break once it is folded, so a phrase cannot span two parts.
    const joined = (parts) => parts.filter(Boolean).map(folded).join("\n");
    searchTexts.set(row, { shown: joined(shown), whole: joined([...shown, ...past, ...cited]) });
  }
  return searchTexts.get(row);
}

/** Return a test of whether the `shown` or the `whole` text of a row has every term. */
function matcher(terms, part) {
  const needles = terms.map(folded);
  return (row) => needles.every((needle) => searchTextOf(row)[part].includes(needle));
}

/** Show a text with the terms marked. A closed row skips ahead to the first, and cuts off what is far past it. */
function foundText(text, terms) {
  const patternOf = (term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "[\\s*`]+");
  const pattern = new RegExp(`(${terms.map(patternOf).join("|")})`, "i");
  const [start, ...rest] = terms.length ? text.split(pattern) : [text];
  if (!rest.length) return el("span.text.clamped", text);
  const marked = rest.map((part, n) => (n % 2 ? part : el("mark", part)));
  return el("span.text.clamped.found", abridged(start, { keepsEnd: true }), marked);
}
