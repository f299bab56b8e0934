import { html, signal, useLayoutEffect, useRef } from "../vendor/ui.js";
import { Icon } from "./icon.js";
import { Sentence } from "./text.js";

const current = signal(null);

export function toast(text, tone = "good") {
  const shown = (current.value = { text, tone });
  setTimeout(() => current.value === shown && (current.value = null), tone === "bad" ? 9000 : 3000);
}

/** Runs an action, and shows why it failed if it does. */
export async function attempt(action) {
  try {
    return await action();
  } catch (error) {
    toast(error.message, "bad");
  }
}

export function Toast() {
  const element = useRef();
  const shown = current.value;
  // Shown afresh each time, to lie above whichever dialog is open.
  useLayoutEffect(() => {
    element.current.togglePopover(false);
    element.current.togglePopover(true);
  }, [shown]);
  return html`<div class="toasts" popover="manual" role="status" ref=${element}>
    ${shown && html`<div class="toast">
      <${Icon} name=${shown.tone === "bad" ? "CircleAlert" : "Check"} tone=${shown.tone} />
      <span><${Sentence} text=${shown.text} /></span>
    </div>`}
  </div>`;
}
