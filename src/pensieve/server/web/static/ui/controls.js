import { html, useId, useRef, useState } from "../vendor/ui.js";
import { useKeys } from "../lib/keys.js";
import { Icon } from "./icon.js";
import { attempt } from "./toast.js";

/**
 * `kind` is primary, quiet or danger. With no children, `label` names it. If `onClick` returns a
 * promise, the button waits for it and shows why it failed.
 */
export function Button({ icon, label, kind, hint, href, onClick, children, ...rest }) {
  const [isBusy, setBusy] = useState(false);
  const shared = {
    class: ["button", kind, !children && "square"].filter(Boolean).join(" "),
    "aria-label": label,
    title: hint ? `${label ?? children} (${hint})` : label,
    ...rest,
  };
  const symbol = isBusy ? "LoaderCircle" : icon;
  const content = html`${symbol && html`<${Icon} name=${symbol} spins=${isBusy} />`}${children}`;
  if (href) return html`<a href=${href} onClick=${onClick} ...${shared}>${content}</a>`;
  async function clicked(event) {
    if (isBusy) return event.preventDefault();
    const result = onClick?.(event);
    if (!(result instanceof Promise)) return;
    setBusy(true);
    await attempt(() => result);
    setBusy(false);
  }
  return html`<button type="button" aria-busy=${isBusy} onClick=${clicked} ...${shared}>${content}</button>`;
}

/** `text` may be a promise. Safari allows a copy only if it begins during the click. */
export async function copy(text) {
  const blob = Promise.resolve(text).then((value) => new Blob([value], { type: "text/plain" }));
  const written = navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  await Promise.all([
    blob,
    written.catch(async () => {
      await blob;
      throw new Error("The browser did not allow copying. Allow this page to use the clipboard.");
    }),
  ]);
}

/** `text` is a string, or a function that fetches one. */
export function CopyButton({ text, icon = "Copy", children, ...rest }) {
  const [isCopied, setCopied] = useState(false);
  async function clicked() {
    await copy(typeof text === "function" ? text() : text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return html`<${Button} icon=${isCopied ? "Check" : icon} onClick=${clicked} ...${rest}>${children}<//>
    <span class="unseen" aria-live="polite">${isCopied ? "Copied" : ""}</span>`;
}

export const Command = ({ text, label = "Copy the command" }) => html`<div class="command">
  <pre tabindex="0">${text}</pre>
  <${CopyButton} text=${text} label=${label} kind="quiet" />
</div>`;

/** Shows a choice at once, and takes it back if saving it fails. */
function useChoice(value, onChange) {
  const [pending, setPending] = useState(null);
  async function choose(chosen) {
    const mine = { chosen };
    setPending(mine);
    await attempt(() => onChange(chosen));
    setPending((latest) => (latest === mine ? null : latest));
  }
  return [pending ? pending.chosen : value, choose];
}

export function Switch({ on, onChange, label, disabled }) {
  const [shown, choose] = useChoice(on, onChange);
  return html`<button type="button" class="switch" role="switch" aria-checked=${String(shown)}
    aria-label=${label} disabled=${disabled} onClick=${() => choose(!shown)} />`;
}

/** `options` are pairs of a value and its name. */
export function Segmented({ value, options, onChange, label }) {
  const [shown, choose] = useChoice(value, onChange);
  const name = useId();
  return html`<div class="segmented" role="radiogroup" aria-label=${label}>
    ${options.map(([each, text]) => html`<label>
      <input type="radio" name=${name} checked=${each === shown} onChange=${() => choose(each)} />${text}
    </label>`)}
  </div>`;
}

export function Select({ value, options, onChange, label }) {
  const [shown, choose] = useChoice(value, onChange);
  const all = options.some(([each]) => each === shown) ? options : [...options, [shown, shown]];
  return html`<span class="select">
    <select aria-label=${label} value=${shown} onChange=${(event) => choose(event.target.value)}>
      ${all.map(([each, text]) => html`<option key=${each} value=${each}>${text}</option>`)}
    </select>
    <${Icon} name="ChevronDown" />
  </span>`;
}

/** A page's own filter. Escape empties it, and then leaves it; so does the down arrow. */
export function FilterBox({ value, onInput, onLeave, label, hint }) {
  const inputRef = useRef();
  useKeys({ "/": () => inputRef.current.select(), Escape: value && (() => onInput("")) });
  function pressed(event) {
    if (event.isComposing || !["Escape", "ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape" && value) return onInput("");
    event.target.blur();
    onLeave?.(event.key);
  }
  return html`<label class="filter" title=${hint}>
    <${Icon} name="Search" />
    <input type="search" ref=${inputRef} aria-label=${label} placeholder=${label} value=${value}
      spellcheck=${false} onInput=${(event) => onInput(event.target.value)} onKeyDown=${pressed} />
    <kbd aria-hidden="true">/</kbd>
  </label>`;
}

/** One line to type and a button. A failure is shown below it, and the text is kept. */
export function Entry({ label, placeholder, action, onSubmit, submitsOnLeaving }) {
  const [text, setText] = useState("");
  const [problem, setProblem] = useState(null);
  async function submit(event) {
    event.preventDefault();
    // File managers copy a path with quotes around it.
    const typed = text.trim().replace(/^(["'])(.*)\1$/, "$2");
    if (!typed) return;
    try {
      await onSubmit(typed);
      setText("");
      setProblem(null);
    } catch (error) {
      setProblem(error.message);
    }
  }
  const left = (event) => submitsOnLeaving && !event.currentTarget.contains(event.relatedTarget) && submit(event);
  return html`<form class="entry" onSubmit=${submit} onFocusOut=${left}>
    <input class="input" aria-label=${label} placeholder=${placeholder} value=${text} spellcheck=${false}
      autocapitalize="off" onInput=${(event) => setText(event.target.value)} />
    <${Button} type="submit">${action}<//>
    ${problem && html`<p class="tone-bad" role="alert">${problem}</p>`}
  </form>`;
}

export const Tag = ({ tone, icon, title, children }) =>
  html`<span class="tag ${tone ? `tone-${tone}` : ""}" title=${title}>
    ${icon && html`<${Icon} name=${icon} />`}<span class="cut">${children}</span>
  </span>`;
