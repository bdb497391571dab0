// Two wordings of an entry as one text, with the words that differ marked.

// A number or a date is one word, and so is each character of a script that has no spaces.
const WORD = /\s+|(?:[^\s\p{sc=Han}\p{P}]|[-.,:/](?=\d))+|[^]/gu;
const MAX_WORD_PAIRS = 1e6;
// With less than this share in common, two whole texts read better than one patchwork.
const MIN_SHARE_KEPT = 0.4;
// Spaces count as words here, so this is about six on each side of a change.
const CONTEXT_WORDS = 12;

const wordsOf = (text) => text.match(WORD) ?? [];

/** Return how many words two lists share at their start. */
function sharedStart(old, fresh) {
  const differs = old.findIndex((word, n) => word !== fresh[n]);
  return differs < 0 ? old.length : differs;
}

/** Return runs of words `cut`, words `put` in their place and words left the `same`, by longest common subsequence. */
function runsBetween(old, fresh) {
  if (old.length * fresh.length > MAX_WORD_PAIRS) return [{ cut: old.join(""), put: fresh.join(""), same: "" }];
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
  for (let o = old.length - 1; o >= 0; o--) {
    for (let f = fresh.length - 1; f >= 0; f--) {
      common[o][f] = old[o] === fresh[f] ? common[o + 1][f + 1] + 1 : Math.max(common[o + 1][f], common[o][f + 1]);
    }
  }
  const runs = [{ cut: "", put: "", same: "" }];
  for (let o = 0, f = 0; o < old.length || f < fresh.length; ) {
    let run = runs.at(-1);
    if (old[o] === fresh[f]) {
      run.same += old[o++];
      f++;
      continue;
    }
    // A space or a comma that two changes share reads better as part of one change.
    if (run.same.length > 2) runs.push((run = { cut: "", put: "", same: "" }));
    else Object.assign(run, { cut: run.cut + run.same, put: run.put + run.same, same: "" });
    if (f === fresh.length || (o < old.length && common[o + 1][f] >= common[o][f + 1])) run.cut += old[o++];
    else run.put += fresh[f++];
  }
  return runs;
}

/** The shared ends are set aside first, so that one changed word is found in a text of any length. */
function diffRuns(was, now) {
  const [old, fresh] = [wordsOf(was), wordsOf(now)];
  const start = sharedStart(old, fresh);
  const end = sharedStart(old.slice(start).reverse(), fresh.slice(start).reverse());
  const middle = (words) => words.slice(start, words.length - end);
  const runs = runsBetween(middle(old), middle(fresh));
  runs.at(-1).same += old.slice(old.length - end).join("");
  return [{ cut: "", put: "", same: old.slice(0, start).join("") }, ...runs];
}

/** A closed row has room for every change because it skips the middle of a long run of unchanged words. */
function abridged(text, { keepsEnd }) {
  const words = wordsOf(text);
  const end = keepsEnd ? words.length - CONTEXT_WORDS : words.length;
  if (end < 2 * CONTEXT_WORDS) return text;
  const part = (from, to) => words.slice(from, to).join("");
  return [part(0, CONTEXT_WORDS), skipped(part(CONTEXT_WORDS, end)), part(end)];
}

function wordDiff(was, now) {
  const runs = diffRuns(was, now);
  const kept = runs.reduce((sum, run) => sum + run.same.length, 0);
  if (kept < MIN_SHARE_KEPT * Math.min(was.length, now.length)) {
    return [el("del.whole.clamped", was), el("ins.whole.clamped", now)];
  }
  return runs.map((run, n) => [
    run.cut && el("del", run.cut),
    run.put && el("ins", run.put),
    abridged(run.same, { keepsEnd: n < runs.length - 1 }),
  ]);
}
