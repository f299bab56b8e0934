import { html, render, signal } from "../vendor/ui.js";
import { ANYWHERE, topDialog, useKeys } from "../lib/keys.js";
import { Icon } from "./icon.js";
import { Sentence } from "./text.js";

const current = signal(null);

export function toast(text, { tone = "good", undo } = {}) {
  const shown = (current.value = { text, tone, undo });
  setTimeout(() => current.value === shown && (current.value = null), tone === "bad" || undo ? 9000 : 3000);
}

function undoLast() {
  const { undo } = current.value ?? {};
  if (!undo) return;
  current.value = null;
  attempt(undo);
}

/** Runs an action, and shows why it failed if it does. */
export async function attempt(action) {
  try {
    return await action();
  } catch (error) {
    toast(error.message, { tone: "bad" });
  }
}

const holder = document.createElement("div");

/** All but the top dialog is inert, so the toast moves into it, to be clicked and read out. */
export function raiseToast() {
  (topDialog() ?? document.body).append(holder);
  holder.firstElementChild?.togglePopover(true);
}

export function startToasts() {
  render(html`<${Toast} />`, holder);
  raiseToast();
}

function Toast() {
  const shown = current.value;
  useKeys({ z: undoLast }, ANYWHERE);
  return html`<div class="toasts" popover="manual" role="status">
    ${shown && html`<div class="toast">
      <${Icon} name=${shown.tone === "bad" ? "CircleAlert" : "Check"} tone=${shown.tone} />
      <span><${Sentence} text=${shown.text} /></span>
      ${shown.undo && html`<button type="button" onClick=${undoLast}>Undo <kbd aria-hidden="true">Z</kbd></button>`}
    </div>`}
  </div>`;
}
