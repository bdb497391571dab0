// Building blocks. Strings become text nodes and are never parsed, so memory cannot become markup.

const DAY_MS = 86400000;
// A number or a date is one word, and so is each character of a script that has no spaces.
const WORD = /\s+|(?:[^\s\p{sc=Han}\p{P}]|[-.,:/](?=\d))+|[^]/gu;
const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const dayName = (day) => DAY_FORMAT.format(new Date(day));
const dotted = (...parts) => parts.filter(Boolean).flatMap((part, n) => (n ? [" · ", part] : [part]));
const placeOf = (entry) => [entry.path, entry.section].filter(Boolean).join(" › ");

/** Make an element from "tag.class.class". Children may be nested in arrays, and falsy ones are left out. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function button(name, onClick, ...children) {
  const node = withAttributes(el(name, children), { type: "button" });
  node.addEventListener("click", onClick);
  return node;
}

/** Make buttons of which one is pressed. `show` gets the chosen item, at once for `first`. */
function chooser(name, items, label, show, first) {
  const choose = (chosen) => {
    buttons.forEach((node, n) => node.setAttribute("aria-pressed", items[n] === chosen));
    show(chosen);
  };
  const buttons = items.map((item) => button(name, () => choose(item), label(item)));
  choose(first);
  return buttons;
}

/** Make a list that draws `first` rows, and more on request. `draw` gets an item and the one before it. */
function pagedList(items, draw, first) {
  const list = el("ul.rows");
  const step = Math.max(first, 50);
  const extend = (count) => {
    const start = list.children.length;
    list.append(...items.slice(start, start + count).map((item, n) => el("li", draw(item, items[start + n - 1]))));
    const left = items.length - list.children.length;
    more.hidden = !left;
    more.textContent = left > step ? `Show ${step} more of ${number(left)}` : `Show ${left} more`;
    return list.children[start];
  };
  const more = button("button.more", () => {
    const row = extend(step);
    (row.querySelector("summary") ?? withAttributes(row, { tabindex: -1 })).focus();
  });
  extend(items.length > first + 2 ? first : items.length);
  return el("div", list, more);
}

/** Make a row that opens. Its body is drawn when it is first needed. */
function disclosure(summary, drawBody) {
  const details = el("details", el("summary", summary));
  details.addEventListener("toggle", () => details.append(el("div.body", drawBody())), { once: true });
  return details;
}

/** Show `now` with the words that differ from `was` marked, by their longest common subsequence. */
function wordDiff(was, now) {
  const [old, fresh] = [was, now].map((text) => text.match(WORD) ?? []);
  const whole = () => [el("del.whole", was), el("ins.whole", now)];
  if (old.length * fresh.length > 1e6) return whole();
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
    if (run.same.length > 2 || (run.same && !run.cut && !run.put)) runs.push((run = { cut: "", put: "", same: "" }));
    else Object.assign(run, { cut: run.cut + run.same, put: run.put + run.same, same: "" });
    if (f === fresh.length || (o < old.length && common[o + 1][f] >= common[o][f + 1])) run.cut += old[o++];
    else run.put += fresh[f++];
  }
  const kept = runs.reduce((sum, run) => sum + run.same.length, 0);
  if (kept < 0.4 * Math.min(was.length, now.length)) return whole();
  return runs.map((run) => [run.cut && el("del", run.cut), run.put && el("ins", run.put), run.same]);
}

/** Set the `commands` of one of memgit's own messages as code. */
const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? el("code", part) : part));

/** A command to paste into a shell. An agent chose the names of the files in it. */
function memgitCommand(...words) {
  const quoted = (word) => (/^[\w-][\w@%+=:,./~-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return el("code", ["memgit", ...words].map(quoted).join(" "));
}

/** Return a function that gives an entry's id, or if another on the page has that id, the name `exact`. */
function namesFor({ entries, digest }) {
  const counts = new Map();
  for (const { id } of [...entries, ...digest.forgotten]) counts.set(id, (counts.get(id) ?? 0) + 1);
  return (entry, exact) => (counts.get(entry.id) > 1 ? exact : entry.id);
}

const placeIn = (commit, { path, line }, ancestry = "") => `${commit.slice(0, 10)}${ancestry}:${path}:${line}`;

const commitName = (commit) => (commit ? el("code", commit.slice(0, 7)) : "not committed yet");

const EVIDENCE = {
  recorded: { label: "Recorded source", tone: "good", note: "recorded, and it says so" },
  unclear: { label: "Unconfirmed source", tone: "plain", note: "recorded; its words cannot tell if it says this" },
  outside: { label: "Unchecked source", tone: "plain", note: "recorded, but it cannot be read from here" },
  inferred: { label: "Inferred source", tone: "plain", note: "inferred, not recorded" },
  doubtful: { label: "Doubtful source", tone: "warning", note: "recorded, but it is missing or does not say this" },
  none: { label: "No source", tone: "faint" },
};

function evidenceKind(origin) {
  if (!origin?.ref) return "none";
  if (origin.basis === "inferred") return "inferred";
  if (origin.supported !== null) return origin.supported ? "recorded" : "doubtful";
  // Only a source that was read has a heading.
  return origin.heading === null ? "outside" : "unclear";
}

function evidence(origin) {
  if (!origin?.ref) return el("p.quiet", "No source is recorded, and no log was found that says this.");
  const doubt = origin.supported === null ? "; its words cannot tell if it says this" : ", and it does not say this";
  const isDoubted = origin.basis === "inferred" && !origin.supported;
  const note = EVIDENCE[evidenceKind(origin)].note + (isDoubted ? doubt : "");
  return el(
    "div.origin",
    el("p.quiet", dotted(el("code", origin.ref), origin.heading || origin.speaker, note)),
    origin.lines.length > 0 && el("blockquote", origin.lines.map((line) => el("p.text", line))),
  );
}
