// What the pages about accounts share.
import { html, useId, useState } from "../vendor/ui.js";
import { Button, Command } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { useTitle } from "../ui/page.js";
import { Sentence } from "../ui/text.js";

export const SHORTEST_PASSWORD = 12;

export const SCOPES = {
  find: "Search and read your code, documents and agent sessions",
  "memory:read": "Read the wiki",
  "memory:write": "Write to the wiki",
  tools: "Call the tools that its agent is granted",
  tables: "Read and change the workspace's tables",
  files: "Read and change the workspace's files",
  evidence: "Read the evidence of what agents did, in every repository",
  metrics: "Read the server's metrics",
  manage: "Make more tokens, and register and grant tools",
  admin: "Change anything on this server",
};
export const POWERFUL = ["manage", "admin"];
export const isEveryday = (scope) => ![...POWERFUL, "evidence", "metrics"].includes(scope);

/** A page outside the app's shell. */
export function Porch({ title, children }) {
  useTitle(title);
  return html`<main class="scroller porch"><div class="doorstep">
    <img src="/static/icons/icon.svg" alt="" />
    <h1>${title}</h1>
    ${children}
  </div></main>`;
}

/** `onSubmit` gets the inputs by name. A failure is shown, and what was typed is kept. */
export function Form({ action, onSubmit, beside, children }) {
  const [problem, setProblem] = useState(null);
  const [isBusy, setBusy] = useState(false);
  async function submit(event) {
    event.preventDefault();
    if (isBusy) return;
    const form = event.currentTarget;
    setBusy(true);
    setProblem(null);
    try {
      await onSubmit(Object.fromEntries(new FormData(form)), form);
    } catch (error) {
      setProblem(error.message);
    }
    setBusy(false);
  }
  return html`<form class="stack" onSubmit=${submit}>
    ${children}
    ${problem && html`<p class="tone-bad" role="alert"><${Sentence} text=${problem} /></p>`}
    <div class="buttons"><${Button} kind="primary" type="submit" aria-busy=${isBusy}>${action}<//>${beside}</div>
  </form>`;
}

export function Input({ label, hint, ...rest }) {
  const id = useId();
  return html`<div class="section">
    <label for=${id}><strong>${label}</strong></label>
    <input class="input" id=${id} required spellcheck=${false} autocapitalize="off"
      aria-describedby=${hint && `${id}-hint`} ...${rest} />
    ${hint && html`<p class="dim" id="${id}-hint">${hint}</p>`}
  </div>`;
}

export const NewPassword = ({ label = "Password" }) => html`
  <${Input} label=${label} name="password" type="password" autocomplete="new-password"
    minlength=${SHORTEST_PASSWORD} hint="At least ${SHORTEST_PASSWORD} characters." />
  <${Input} label="The same again" name="again" type="password" autocomplete="new-password" />`;

export function repeated({ password, again }) {
  if (password !== again) throw new Error("The two passwords differ.");
  return password;
}

export const ScopeList = ({ offered, chosen, onChange }) => html`
  <div class="panel is-dense" role="group" aria-label="What it may do">
    ${offered.map((scope) => html`<label class="field" key=${scope}>
      <input type="checkbox" checked=${chosen.includes(scope)}
        onChange=${() => onChange(chosen.includes(scope) ? chosen.filter((each) => each !== scope) : [...chosen, scope])} />
      <span class="grow ${POWERFUL.includes(scope) ? "tone-bad" : ""}">${SCOPES[scope]}</span>
      <span class="mono dim">${scope}</span>
    </label>`)}
  </div>`;

export const ShownOnce = ({ title, text, secret, label, onClose }) => html`
  <${Dialog} title=${title} onClose=${onClose} footer=${html`<span class="grow" /><${Button} kind="primary" onClick=${onClose}>Done<//>`}>
    <div class="stack"><p>${text} Copy it now, since it is not shown again.</p><${Command} text=${secret} label=${label} /></div>
  <//>`;

export const Confirm = ({ title, text, action, onConfirm, onClose }) => html`
  <${Dialog} title=${title} onClose=${onClose} footer=${html`<span class="grow" /><${Button} onClick=${onClose}>Cancel<//>
    <${Button} kind="danger" onClick=${() => onConfirm().then(onClose)}>${action}<//>`}><p>${text}</p><//>`;
