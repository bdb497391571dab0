// Building blocks. Strings become text nodes and are never parsed, so memory cannot become markup.

const byId = (id) => document.getElementById(id);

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

/** Make text that a closed row replaces with an ellipsis. */
const skipped = (text) => el("span.skipped", el("span", text));

/** Set the `commands` of one of memgit's own messages as code. */
const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? el("code", part) : part));

const badge = (tone, text) => el(`span.badge.${tone}`, text);
const commitName = (commit) => (commit ? el("code", commit.slice(0, 7)) : "not committed yet");
