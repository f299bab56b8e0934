// Single-key shortcuts. They rest while the user types, and while a dialog covers their view.
import { useLayoutEffect, useRef } from "../vendor/ui.js";

export const COMMAND = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";

const TYPED_IN = "input:not([type=checkbox], [type=radio]), textarea, select";
const OWN_KEYS = { Enter: "a, button, summary", " ": "button, summary, input", Arrow: "input" };

export const ANYWHERE = {};
export const topDialog = () => [...document.querySelectorAll("dialog[open]")].at(-1) ?? null;
export const isConfirming = (event) => event.key === "Enter" && (event.metaKey || event.ctrlKey) && !event.repeat;

/** With `within`, the keys belong to the dialog that this element is in, or work `ANYWHERE`. */
export function useKeys(actions, within) {
  const latest = useRef();
  latest.current = actions;
  useLayoutEffect(() => {
    function pressed(event) {
      const action = Object.hasOwn(latest.current, event.key) && latest.current[event.key];
      if (!action || event.metaKey || event.ctrlKey || event.altKey || event.defaultPrevented) return;
      const owners = OWN_KEYS[event.key.replace(/^Arrow.*/, "Arrow")];
      if (event.target.closest?.(owners ? `${TYPED_IN}, ${owners}` : TYPED_IN)) return;
      const top = topDialog();
      if (within !== ANYWHERE && top !== (within?.current?.closest("dialog") ?? null)) return;
      event.preventDefault();
      action(event);
    }
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, []);
}
