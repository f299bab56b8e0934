import { html, useId, useLayoutEffect, useRef } from "../vendor/ui.js";
import { Button } from "./controls.js";

/** The browser's own modal, which traps the focus. `kind` is box, wide, sheet or palette. */
export function Modal({ kind = "box", onClose, children, ...rest }) {
  const element = useRef();
  useLayoutEffect(() => {
    const dialog = element.current;
    const before = document.activeElement;
    dialog.showModal();
    return () => {
      dialog.close();
      if (before?.isConnected) before.focus({ preventScroll: true });
    };
  }, []);
  function dismiss(event) {
    event.preventDefault();
    event.stopPropagation();
    onClose();
  }
  return html`<dialog ref=${element} class="dialog ${kind}" onCancel=${dismiss}
    onKeyDown=${(event) => event.key === "Escape" && !event.isComposing && dismiss(event)}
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
