// The control that stands over a cell while it is edited. A refusal keeps what was typed.
import { html, useLayoutEffect, useRef, useState } from "../vendor/ui.js";
import { toast } from "../ui/toast.js";
import { Control, parsed, requireWhole, typed } from "./values.js";

/** `onDone` gets the step to the next cell, or null if the focus has gone elsewhere. */
export function Editor({ field, record, start, onSave, onDone }) {
  const before = typed(field, record.values[field.key]);
  const [text, setText] = useState(start ?? before);
  const [isRefused, setRefused] = useState(false);
  const holder = useRef();
  const isOver = useRef(false);
  useLayoutEffect(() => {
    const control = holder.current.firstElementChild;
    control.focus({ preventScroll: true });
    if (control.selectionStart != null) control.selectionStart = control.value.length;
  }, []);

  async function finish(step) {
    if (isOver.current) return;
    isOver.current = true;
    try {
      requireWhole(holder.current);
      if (text !== before) await onSave(record, { [field.key]: parsed(field, text) });
      onDone(step);
    } catch (error) {
      isOver.current = false;
      setRefused(true);
      toast(error.message.replace(/^records\[0\].*?, field ".*?": /, ""), { tone: "bad" });
    }
  }

  function pressed(event) {
    event.stopPropagation();
    if (event.isComposing) return;
    const isTabbing = event.key === "Tab" && !field.type.startsWith("date");
    if (event.key === "Escape") {
      isOver.current = true;
      onDone([0, 0]);
    } else if (event.key === "Enter" && !event.shiftKey) finish([1, 0]);
    else if (isTabbing) finish([0, event.shiftKey ? -1 : 1]);
    else return;
    event.preventDefault();
  }

  return html`<div class="cell-editor" ref=${holder} onKeyDown=${pressed}
    onFocusOut=${() => document.hasFocus() && finish(null)}>
    <${Control} field=${field} text=${text} onInput=${setText} isLong aria-invalid=${isRefused} />
  </div>`;
}
