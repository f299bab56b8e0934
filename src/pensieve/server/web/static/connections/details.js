// One connection in full: where it is from, its tools, and how to be rid of it.
import { html, useEffect, useState } from "../vendor/ui.js";
import { post, send, withQuery } from "../lib/api.js";
import { counted, homePath, moment, number } from "../lib/format.js";
import { Button, Tag } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Section } from "../ui/page.js";
import { Loading, Notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { routeOf } from "./data.js";
import { FormDialog } from "./form.js";

function Tools({ connection: { name, on, usable } }) {
  const [{ isAsked, tools, error }, setState] = useState({});
  function ask() {
    setState({ isAsked: true });
    post(routeOf(name, "tools")).then(setState, (failure) => setState({ error: failure }));
  }
  useEffect(() => void (on && ask()), []);
  const reads = tools?.filter((each) => each.read_only) ?? [];
  const text = tools && `${number(reads.length)} of ${counted(tools.length, "tool")} only read. Pensieve calls no other.`;
  return html`<${Section} title="Tools" text=${text}>
    ${isAsked && html`<${Loading} text="Asking the server…" />`}
    ${error && html`<${Notice} tone="bad" icon="CircleAlert" role="alert" text=${error.message} />`}
    ${!isAsked && !tools && html`<div class="row wraps">
      <${Button} disabled=${!usable} onClick=${ask}>${error ? "Try again" : "List its tools"}<//>
      ${!on && html`<span class="dim footnote">This starts or contacts it once. It stays off.</span>`}
    </div>`}
    ${tools?.length > 0 && html`<ul class="panel tools">
      ${[...reads, ...tools.filter((each) => !each.read_only)].map((each) => html`<li key=${each.name}>
        <div class="grow"><div class="mono cut">${each.name}</div>
          <div class="dim cut" title=${each.description}>${each.description}</div></div>
        <${Tag} tone=${each.read_only ? "good" : "warn"}>${each.read_only ? "read" : "write"}<//>
      </li>`)}
    </ul>`}
  <//>`;
}

export function Details({ connection, title, onConnect, onRemove, onClose }) {
  const when = (seconds) => seconds && moment(seconds * 1000);
  const origins = { own: "Added by you", built_in: "Built in" };
  const terms = {
    Name: connection.name,
    Server: connection.target && html`<code>${connection.target}</code>`,
    From: origins[connection.origin] ?? connection.found_in.join(", "),
    Projects: connection.projects.map(homePath).join(", "),
    Headers: connection.headers.join(", "),
    Variables: connection.variables.join(", "),
    Items: number(connection.items),
    Collected: when(connection.last_success) || "Never",
    Next: when(connection.next_run),
    "Left out": connection.skipped.join(" "),
  };
  const footer = html`<${Button} kind="quiet" icon="Trash2" onClick=${onRemove}>Remove<//><span class="grow" />
    ${onConnect && html`<${Button} onClick=${onConnect}>${connection.can_sign_in ? "Sign in" : "Use a token"}<//>`}`;
  return html`<${Dialog} title=${title} footer=${footer} onClose=${onClose}><div class="connection-form">
    <dl class="terms is-wide">${Object.entries(terms).map(([term, value]) =>
      value ? html`<dt class="dim">${term}</dt><dd>${value}</dd>` : null)}</dl>
    ${connection.way === "mcp" && html`<${Tools} connection=${connection} />`}
  </div><//>`;
}

export function Remove({ connection: { name, origin, items }, title, onDone, onClose }) {
  const [deletes, setDeletes] = useState(false);
  async function submit() {
    const gone = await send("DELETE", withQuery(routeOf(name), { delete_items: deletes }));
    toast(gone.items && !deletes ? `Removed. Its items stay in \`${homePath(gone.folder)}\`.` : "Removed.");
    onDone();
  }
  return html`<${FormDialog} title="Remove ${title}?" action="Remove" onSubmit=${submit} onClose=${onClose}>
    <p>Pensieve stops collecting it, and deletes any credentials that it kept.
      ${origin === "agent" && " Your agents' settings do not change, so it stays listed while they have it."}</p>
    ${items > 0 && html`<label class="row">
      <input type="checkbox" checked=${deletes} onChange=${(event) => setDeletes(event.target.checked)} />
      Also delete its ${counted(items, "collected item")}, for good
    </label>`}
  <//>`;
}
