// The page is complete without this script, which adds filtering, search and copying.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

for (const button of all("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    // Unlike the clipboard API, this also works in a notebook's sandboxed frame.
    getSelection().selectAllChildren(button.previousElementSibling);
    const copied = document.execCommand("copy");
    if (copied) getSelection().removeAllRanges();
    button.textContent = copied ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

function applyFilters(section) {
  const words = section.querySelector("[type=search]").value.toLowerCase().split(/\s+/);
  const unticked = all("[type=checkbox]:not(:checked)", section).map((box) => box.value);
  const items = all("[data-item]", section);
  for (const item of items) {
    const text = `${item.textContent} ${item.dataset.words ?? ""}`.toLowerCase();
    item.hidden = unticked.includes(item.dataset.item) || !words.every((word) => text.includes(word));
  }
  const hidden = items.filter((item) => item.hidden).length;
  section.querySelector("[data-status]").textContent = hidden ? `The filter hides ${hidden} of ${items.length}.` : "";
}

for (const section of all("[data-filtered]")) {
  section.querySelector(".filters").hidden = false;
  section.addEventListener("input", () => applyFilters(section));
}

// A link to a folded or filtered finding reveals it.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const target = link && document.getElementById(link.getAttribute("href").slice(1));
  if (target?.matches("details")) Object.assign(target, { open: true, hidden: false });
});

addEventListener("beforeprint", () => {
  const folded = all("details:not([open], .aside)");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
