import { html, useId, useLayoutEffect, useRef } from "../vendor/ui.js";
import { isConfirming } from "../lib/keys.js";
import { Button } from "./controls.js";
import { raiseToast } from "./toast.js";

/** The browser's own modal, which traps the focus. `kind` is box, wide, sheet or palette. */
export function Modal({ kind = "box", onClose, children, ...rest }) {
  const element = useRef();
  useLayoutEffect(() => {
    const dialog = element.current;
    const before = document.activeElement;
    dialog.showModal();
    raiseToast();
    dialog.querySelector(".choices > [aria-current], [data-first]")?.focus();
    return () => {
      dialog.close();
      raiseToast();
      if (before?.isConnected) before.focus({ preventScroll: true });
    };
  }, []);
  function dismiss(event) {
    event.preventDefault();
    event.stopPropagation();
    onClose();
  }
  function pressed(event) {
    if (event.key === "Escape" && !event.isComposing) dismiss(event);
    if (isConfirming(event)) element.current.querySelector(".dialog-foot :is(.primary, .danger)")?.click();
    const step = { ArrowDown: 1, ArrowUp: -1, ...(event.target.closest(".choices") && { j: 1, k: -1 }) }[event.key];
    const choices =
      step && !event.defaultPrevented ? [...element.current.querySelectorAll(".choices > :is(a, button)")] : [];
    if (!choices.length) return;
    event.preventDefault();
    const at = choices.indexOf(document.activeElement);
    choices.at(at < 0 ? Math.min(step, 0) : (at + step) % choices.length).focus();
  }
  return html`<dialog ref=${element} class="dialog ${kind}" onCancel=${dismiss}
    onKeyDown=${pressed}
    onMouseDown=${(event) => event.target === element.current && dismiss(event)} ...${rest}>
    ${children}
  </dialog>`;
}

export function Dialog({ title, tools, footer, children, ...rest }) {
  const id = useId();
  return html`<${Modal} aria-labelledby=${id} ...${rest}>
    <div class="dialog-head">
      <h2 id=${id}>${title}</h2>
      ${tools}
      <${Button} icon="X" label="Close" kind="quiet" onClick=${rest.onClose} />
    </div>
    <div class="dialog-body" tabindex="0" autofocus>${children}</div>
    ${footer && html`<div class="dialog-foot">${footer}</div>`}
  <//>`;
}
