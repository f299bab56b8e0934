// What the dialogs' forms share.
import { html, useState } from "../vendor/ui.js";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Notice } from "../ui/states.js";

export const SECRET = { type: "password", autocomplete: "new-password" };

/** Gives the values, and a function that draws the labelled input for one of them. */
export function useFields(initial) {
  const [values, setValues] = useState(initial);
  const input = (name, label, { tag = "input", ...more } = {}) => html`<label key=${name} class="labelled">
    <span class="dim">${label}</span>
    <${tag} class="input" value=${values[name]} spellcheck=${false} autocapitalize="off" autocomplete="off"
      onInput=${({ target }) => setValues((now) => ({ ...now, [name]: target.value }))} ...${more} />
  </label>`;
  return [values, input];
}

/** If `onSubmit` fails, the dialog says why and keeps what was typed. With no `action` it only waits. */
export function FormDialog({ title, action, onSubmit, onClose, children }) {
  const [{ isBusy, problem }, setState] = useState({});
  async function submit(event) {
    event.preventDefault();
    if (isBusy || !action) return;
    setState({ isBusy: true });
    try {
      await onSubmit();
      setState({});
    } catch (error) {
      setState({ problem: error.message });
    }
  }
  const footer = html`<span class="grow" /><${Button} kind="quiet" onClick=${onClose}>Cancel<//>
    ${action && html`<${Button} kind="primary" type="submit" form="connection-form"
      aria-busy=${Boolean(isBusy)}>${isBusy ? "One moment…" : action}<//>`}`;
  return html`<${Dialog} title=${title} footer=${footer} onClose=${onClose}>
    <form id="connection-form" class="connection-form" onSubmit=${submit}>
      ${children}
      ${problem && html`<${Notice} tone="bad" icon="CircleAlert" role="alert" text=${problem} />`}
    </form>
  <//>`;
}
