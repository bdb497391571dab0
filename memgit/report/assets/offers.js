// Commands to paste. Each comes whole from the report's data, where it is tested: the page makes none.

const COPIED_NOTICE_MS = 2000;

function copyButton(label, text) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // A page that came over plain HTTP, or stands in a frame, has no clipboard.
      const field = withAttributes(el("textarea", text), { readonly: "", "aria-label": "Text to copy" });
      node.replaceWith(el("label.by-hand.quiet", "The browser would not copy it. Copy it from here:", field));
      field.focus();
      return field.select();
    }
    node.textContent = "Copied";
    setTimeout(() => (node.textContent = label), COPIED_NOTICE_MS);
  };
  const node = withAttributes(button("button.copy", copy, label), { "aria-live": "polite" });
  return node;
}

const commandLine = (command) => el("div.command", el("code", command), copyButton("Copy", command));

function offerBox({ command, effect, removes }) {
  return el(
    removes ? "div.offer.removes" : "div.offer",
    el("p", removes && [badge("error", "Removes text"), " "], el("span.effect", effect)),
    commandLine(command),
  );
}
