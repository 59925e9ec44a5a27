/** The keyboard, and the choice of light or dark. Links say which keys reach them with `data-row` and `data-key`. */
import type { VNode } from "preact";
import { report } from "./api.js";

/** A report may be opened where there is no storage. */
const storage = report ? undefined : localStorage;

const KEYS = [
  ["j k", "Next and previous row or step"],
  ["Enter", "Open it"],
  ["u", "Up one level"],
  ["1 … 9", "The tabs of a run"],
  ["f", "Only failed items"],
  ["a", "Answer an approval"],
  ["n", "Next page"],
  ["/", "Find an item"],
  ["t", "Light or dark"],
  ["?", "These keys"],
];

export function switchTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  storage?.setItem("theme", dataset.theme);
}

export function listenToKeys(): void {
  const theme = storage?.getItem("theme");
  if (theme) document.documentElement.dataset.theme = theme;
  addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    if (key === "Escape" && (target as Element).matches("[data-key]")) (target as HTMLElement).blur();
    if (ctrlKey || metaKey || altKey || (target as Element).closest("input, textarea, dialog")) return;
    const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
    const control = [...document.querySelectorAll<HTMLElement>("[data-key]")].findLast(
      ({ dataset }) => dataset.key === key,
    );
    if (key === "j" || key === "k")
      rows[Math.max(0, rows.indexOf(target as HTMLElement) + (key === "j" ? 1 : -1))]?.focus();
    else if (control?.matches("input, textarea")) control.focus();
    else if (control) control.click();
    else return;
    event.preventDefault();
  });
}

export function Keys(): VNode {
  return (
    <>
      <button type="button" class="plain" data-key="?" popoverTarget="keys">
        Keys
      </button>
      <dl id="keys" popover="auto">
        {KEYS.map(([keys = "", meaning]) => (
          <div key={keys}>
            <dt>{keys.split(" ").map((key) => (key === "…" ? " … " : <kbd key={key}>{key}</kbd>))}</dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}
