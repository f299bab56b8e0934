import { effect, signal } from "../vendor/ui.js";

/** A signal for unsaved input. It survives a reload, and goes with the browser's tab. */
export function draftSignal(name, initial = null) {
  const draft = signal(JSON.parse(sessionStorage.getItem(name)) ?? initial);
  effect(() => sessionStorage.setItem(name, JSON.stringify(draft.value)));
  return draft;
}
