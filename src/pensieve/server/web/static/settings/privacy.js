import { html, useEffect } from "../vendor/ui.js";
import { routeOf } from "../connections/data.js";
import { post, send } from "../lib/api.js";
import { homePath } from "../lib/format.js";
import { about, changeSettings, loadBasics, settings } from "../lib/live.js";
import { Switch } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";

// The demo must download no model, and an engine is chosen in Models: here it can only go off.
const isBarred = (setting) =>
  (about.value.sample && setting === "search_by_meaning") ||
  (setting === "text_engine" && settings.value.text_engine === "agent") ||
  (setting === "memory_server" && !settings.value.memory_server);

function change({ setting, connection }, on) {
  if (setting === "memory_server") return send("DELETE", "/memory/server");
  return connection ? post(routeOf(connection, "switch"), { on }) : changeSettings({ [setting]: on });
}

const Connection = ({ of, of: { name, setting, on, hosts, when, sends } }) => html`<${Field} name=${name} text=${html`<dl
  class="terms">
  <dt>To</dt><dd>${hosts.join(", ") || "Nowhere: no repo is known."}</dd>
  <dt>When</dt><dd>${when}</dd>
  <dt>Sends</dt><dd>${sends}</dd>
</dl>`}>${(setting || of.connection) && html`<${Switch} label=${name} on=${on} disabled=${isBarred(setting)}
  onChange=${(wish) => change(of, wish).then(loadBasics)} />`}<//>`;

function Outbound() {
  // A connection's switch is no setting, so the pulse does not tell of it.
  useEffect(() => void loadBasics().catch(() => {}), []);
  return about.value.connections.map((each) => html`<${Connection} key=${each.name} of=${each} />`);
}

export const Privacy = () => html`
  <${Section} title="Outbound connections"
    text="These are all of them. Pensieve has no account and sends no usage data.">
    <div class="panel"><${Outbound} /></div>
  <//>
  <${Section} title="What others may send"><div class="panel">
    <${Field} name="Your agents"
      text="An agent that you connect gets search results and threads, and passes them to its own model provider. A scope limits what it gets." />
    <${Field} name="Links that you click"
      text="Pull requests, tickets, links in a session and Send to GitHub open in your browser. This page itself loads nothing from elsewhere, not even a picture." />
  </div><//>
  <${Section} title="What is kept"><div class="panel">
    <${Field} name=${html`<code>${homePath(about.value.data)}</code>`}
      text="The index, the settings, your feedback, and a copy of each session with its secrets masked. Only your user can read this folder, and only programs on this machine can reach the daemon." />
    <${Field} name="Erasing"
      text=${html`<code>pensieve forget</code> erases one session, or one piece of text, for good. Delete the folder to start over.`} />
  </div><//>`;
