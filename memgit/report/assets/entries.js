// The list of entries, as the search, the menus or a link narrow it.

const FIRST_ENTRIES = 50;
const FIRST_FORGOTTEN = 5;

class EntryList {
  constructor(report) {
    this.entries = report.entries;
    this.digest = report.digest;
    this.cutOff = new Set(report.sizes.flatMap((size) => size.not_loaded.map((id) => `${size.path} ${id}`)));
    this.chosenFilters = fillMenus(report);
    byId("verdict-key").append(...verdictKey(this.entries));
    byId("filters").hidden = !this.entries.length && !this.digest.forgotten.length;
    byId("filters").addEventListener("input", () => this.update());
    byId("filters").addEventListener("submit", (event) => event.preventDefault());
    byId("show-all").addEventListener("click", () => {
      this.showVerdict("");
      byId("query").focus();
    });
    this.update();
  }

  /** Show the entries that have one verdict, or with "" all of them. */
  showVerdict(verdict) {
    byId("filters").reset();
    byId("verdict").value = verdict;
    this.update();
  }

  /** Show what a link names, opened. */
  showLinked({ entries, forgotten }) {
    byId("filters").reset();
    const isFound = entries.length + forgotten.length > 0;
    const status = isFound ? "Showing only what the link names" : "No entry on this page has that link";
    this.draw({ entries, forgotten, status, isNarrowed: true });
    for (const row of byId("results").querySelectorAll("details")) row.open = true;
  }

  update() {
    const terms = termsOf(byId("query").value);
    const filters = this.chosenFilters();
    const order = byId("order").value;
    const hasTerms = matcher(terms, "whole");
    const entries = this.entries.filter((entry) => filters.every(({ admits }) => admits(entry)) && hasTerms(entry));
    entries.sort(ORDERS[order]);
    if (order === "file" && terms.length) {
      // An entry that says the words itself comes before one whose past does.
      const saysTerms = matcher(terms, "shown");
      entries.sort((a, b) => saysTerms(b) - saysTerms(a));
    }
    // The summary has a line for the certain verdicts, and a later one for the rest.
    const isByVerdict = order === "file" && byId("verdict").value !== "";
    if (isByVerdict) entries.sort((a, b) => b.certain - a.certain);
    // A forgotten entry has no verdict, speaker or source, so only the menu of files can admit it.
    const isAdmitted = (change) => filters.every(({ value }) => value === change.path);
    const forgotten = terms.length ? this.digest.forgotten.filter(hasTerms).filter(isAdmitted) : [];

    const isNarrowed = terms.length + filters.length > 0;
    const total = counted(this.entries.length, "entry", "entries");
    let status = isNarrowed ? `${number(entries.length)} of ${total}` : total;
    if (forgotten.length) status += `, and ${number(forgotten.length)} forgotten`;
    const isGrouped = order === "file" && !terms.length && !isByVerdict;
    this.draw({ entries, forgotten, status, isNarrowed, terms, isGrouped });
  }

  draw({ entries, forgotten, status, isNarrowed, terms = [], isGrouped = false }) {
    const drawEntry = (entry, previous) => [
      isGrouped && (!previous || placeOf(previous) !== placeOf(entry)) && el("h3.group", placeOf(entry)),
      entryRow(entry, { terms, showsPlace: !isGrouped, isCutOff: this.cutOff.has(`${entry.path} ${entry.id}`) }),
    ];
    const drawForgotten = (change) => forgottenRow(change, terms);
    const results = el(
      "div",
      entries.length > 0 && pagedList(entries, drawEntry, FIRST_ENTRIES),
      forgotten.length > 0 && [el("h3", "Forgotten"), pagedList(forgotten, drawForgotten, FIRST_FORGOTTEN)],
    );
    byId("matches").textContent = status;
    byId("show-all").hidden = !isNarrowed;
    byId("results").replaceChildren(results.hasChildNodes() ? results : el("p.empty", this.whyEmpty(isNarrowed)));
  }

  whyEmpty(isNarrowed) {
    if (!isNarrowed) return "There are no entries yet.";
    return withCode(
      `No entry matches. Entries that were forgotten before ${dayName(this.digest.since)} are not on this page: ` +
        "write it again with an earlier `--since` to search those.",
    );
  }
}
