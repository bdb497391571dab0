// The theme, the keys, and the start of the page.

/** The system chooses the theme until the reader does. */
function offerTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const name = () => (byId("theme").textContent = isDark() ? "Light theme" : "Dark theme");
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    name();
  });
  system.addEventListener("change", name);
  name();
}

function onKey(event) {
  const { key, target } = event;
  const query = byId("query");
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "/" && !target.matches("input, select, textarea")) {
    event.preventDefault();
    byId("entries").scrollIntoView();
    query.focus();
    query.select();
  } else if ((key === "ArrowDown" || key === "ArrowUp") && target.matches("summary, #query")) {
    const stops = [...target.closest("section").querySelectorAll("#query, summary, .more:not([hidden])")];
    const next = stops[stops.indexOf(target) + (key === "ArrowDown" ? 1 : -1)];
    if (next) event.preventDefault();
    next?.focus();
  }
}

const report = JSON.parse(byId("data").textContent);
offerTheme();
for (const show of [showSummary, showDigest, showConflicts, showFindings, showSizes]) show(report);
const entryList = new EntryList(report);
addEventListener("keydown", onKey);
addEventListener("hashchange", () => followLink(report, entryList));
followLink(report, entryList);
