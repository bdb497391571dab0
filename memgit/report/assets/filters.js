// The menus that narrow the list of entries, and the orders that it can take.

const UNSET = "none";
const WEEK_DAYS = 7;
const MONTH_DAYS = 30;

// An entry with no commit is the newest, and one that is not confirmed has waited longest.
const ORDERS = {
  file: () => 0,
  newest: (a, b) => (a.age_days ?? -1) - (b.age_days ?? -1),
  oldest: (a, b) => (b.age_days ?? -1) - (a.age_days ?? -1),
  busiest: (a, b) => b.history.length - a.history.length,
  unconfirmed: (a, b) => (a.confirmed ?? "").localeCompare(b.confirmed ?? ""),
};

/** Return a menu's choices, from the label of each value that `valueOf` can give an entry. */
function choicesBy(valueOf, labels) {
  const choiceOf = ([value, label]) => ({ value, label, admits: (entry) => (valueOf(entry) ?? UNSET) === value });
  return labels.map(choiceOf);
}

function confirmationChoices(today) {
  const isWithin = (days) => (entry) => entry.confirmed && daysBetween(entry.confirmed, today) <= days;
  const isOlder = (entry) => entry.confirmed && !isWithin(MONTH_DAYS)(entry);
  return [
    { value: "week", label: `confirmed in the last ${WEEK_DAYS} days`, admits: isWithin(WEEK_DAYS) },
    { value: "month", label: `confirmed in the last ${MONTH_DAYS} days`, admits: isWithin(MONTH_DAYS) },
    { value: "older", label: `confirmed over ${MONTH_DAYS} days ago`, admits: isOlder },
    { value: UNSET, label: "not confirmed", admits: (entry) => !entry.confirmed },
  ];
}

/** Return the choices of each menu, by the id of its element. */
function menusFor({ entries, today }) {
  const verdicts = Object.keys(VERDICTS).map((name) => [name, name === "stale" ? "stale, or possibly stale" : name]);
  const sources = Object.entries(SOURCES).map(([kind, { label }]) => [kind, label]);
  const paths = [...new Set(entries.map((entry) => entry.path))];
  return {
    verdict: choicesBy((entry) => entry.verdict, verdicts),
    speaker: choicesBy((entry) => entry.speaker, [...Object.entries(SPEAKERS), [UNSET, "not from a conversation"]]),
    confirmed: confirmationChoices(today),
    source: choicesBy((entry) => sourceKind(entry.origins[0]), sources),
    file: choicesBy((entry) => entry.path, paths.map((path) => [path, path])),
  };
}

/** Give each menu the choices that admit some entry. Return a function that lists the chosen ones. */
function fillMenus(report) {
  const menus = Object.entries(menusFor(report));
  for (const [id, choices] of menus) {
    for (const { value, label, admits } of choices) {
      const count = report.entries.filter(admits).length;
      const name = id === "file" ? label : capitalised(label);
      if (count) byId(id).add(new Option(`${name} (${number(count)})`, value));
    }
  }
  return () => menus.flatMap(([id, choices]) => choices.filter((choice) => choice.value === byId(id).value));
}
