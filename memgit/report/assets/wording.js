// Numbers, days and places, as the page words them.

const DAY_MS = 86400000;
const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

const number = (value) => value.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
// A first word that is a path or a setting stays as it is.
const capitalised = (text) => text.replace(/^\p{Ll}(?=\p{L}*(?:[ ,]|$))/u, (letter) => letter.toUpperCase());
const dayName = (day) => DAY_FORMAT.format(new Date(day));
const daysBetween = (earlier, later) => (Date.parse(later) - Date.parse(earlier)) / DAY_MS;
const dotted = (...parts) => parts.filter(Boolean).flatMap((part, n) => (n ? [" · ", part] : [part]));
const placeOf = (entry) => [entry.path, entry.section].filter(Boolean).join(" › ");
const lineOf = ({ path, line }) => (line ? `${path}:${line}` : path);

function spanOf(days) {
  if (days < 60) return counted(days, "day");
  if (days < 731) return counted(Math.max(Math.floor(days / 30.44), 2), "month");
  return counted(Math.floor(days / 365.25), "year");
}

function ageOf({ age_days: days, complete }) {
  if (days === null) return "not committed yet";
  if (days === 0) return complete ? "written today" : "age unknown";
  return `${complete ? "" : "at least "}${spanOf(days)} old`;
}
