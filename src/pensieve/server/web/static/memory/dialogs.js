// Making, renaming, deleting and purging a page.
import { html, useState } from "../vendor/ui.js";
import { post, send, withQuery } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { go } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { pageAddress, pageRoute } from "./data.js";

const BAD_IN_A_TITLE = /^\.|[[\]|#^/\\<>"]/;

function Naming({ heading, action, initial = "", text, onName, onClose }) {
  const [typed, setTyped] = useState(initial);
  const [title, [failure, setFailure]] = [typed.trim(), useState(null)];
  const problem = BAD_IN_A_TITLE.test(title) ? 'A title cannot start with a dot, or have any of [ ] | # ^ / \\ < > "' : failure;
  const isReady = title && title !== initial && !BAD_IN_A_TITLE.test(title);
  async function submit(event) {
    event.preventDefault();
    if (isReady) await onName(title).catch((error) => setFailure(error.message));
  }
  function type(event) {
    setTyped(event.target.value);
    setFailure(null);
  }
  const footer = html`<${Button} onClick=${onClose}>Cancel<//>
    <${Button} kind="primary" disabled=${!isReady} onClick=${submit}>${action}<//>`;
  return html`<${Dialog} title=${heading} onClose=${onClose} footer=${footer}>
    <form class="stack" onSubmit=${submit}>
      <input class="input" aria-label="Title" placeholder="Title" maxlength="200" data-first value=${typed} dir="auto"
        onInput=${type} />
      ${problem ? html`<p class="tone-bad" role="alert">${problem}</p>` : html`<p class="dim">${text}</p>`}
    </form>
  <//>`;
}

export const NewPage = ({ onClose }) => html`<${Naming} heading="New page" action="Continue" onClose=${onClose}
  text="Name its subject as you would in a sentence, since other pages link to it by its title."
  onName=${async (title) => go(pageAddress(title, { view: "edit" }), { replace: true })} />`;

export function Rename({ title, page, onClose }) {
  async function rename(to) {
    const { title: now, relinked } = await post(`${pageRoute(title)}/rename`, { to });
    go(pageAddress(now), { replace: true });
    toast(relinked.length ? `Renamed, with the links in ${counted(relinked.length, "page")}.` : "Renamed.");
  }
  const text = page?.inbound ? `The links in ${counted(page.inbound, "page")} are rewritten.` : "No page links to it.";
  return html`<${Naming} heading="Rename this page" action="Rename" initial=${title} text=${text} onName=${rename}
    onClose=${onClose} />`;
}

const Asking = ({ heading, action, onYes, onClose, children }) => html`<${Dialog} title=${heading} onClose=${onClose}
  footer=${html`<${Button} onClick=${onClose}>Cancel<//><${Button} kind="danger" onClick=${onYes}>${action}<//>`}>
  <p>${children}</p>
<//>`;

export function Remove({ title, page, onChanged, onClose }) {
  async function remove() {
    await send("DELETE", withQuery(pageRoute(title), { base_rev: page?.rev })).finally(onChanged);
    onClose();
  }
  return html`<${Asking} heading="Delete this page?" action="Delete" onYes=${remove} onClose=${onClose}>
    Agents stop recalling it. Its history is kept, and it can be restored.
    ${page?.inbound > 0 && ` It is linked from ${counted(page.inbound, "page")}.`}
  <//>`;
}

export function Purge({ title, onClose }) {
  async function purge() {
    const { revisions } = await post("/memory/purge", { title });
    go("/memory", { replace: true });
    toast(`Erased ${counted(revisions, "revision")}.`);
  }
  return html`<${Asking} heading="Erase this page for good?" action="Erase" onYes=${purge} onClose=${onClose}>
    Every revision goes, and this cannot be undone. Only an admin may do it.
  <//>`;
}
