// Rows for connectors and connections, and the dialogs that they open.
import { html, useState } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { ago, counted } from "../lib/format.js";
import { about } from "../lib/live.js";
import { MapSwitch, useOffMap } from "../map/switch.js";
import { Button, Switch, Tag } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";
import { Loaded, Notice } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { AddServer } from "./add.js";
import { AddDrive, Connect } from "./connect.js";
import { routeOf, stateOf, useConnections } from "./data.js";
import { Details, Remove } from "./details.js";

const BUILT_IN = {
  gh: "Issues and pull requests that involve you, through your own gh",
  sessions: "What your agents already got from MCP tools. Nothing is fetched",
};

const titleOf = (connection, connector) =>
  connector?.label ?? (connection.way === "sessions" ? "From your agent sessions" : connection.name);

const canConnect = (connection, connector) =>
  connection.can_sign_in || (connection.origin !== "agent" && connection.name === connector?.id && connector.token);

function factsOf({ way, target, found_in: hosts, disabled_there: isOffThere, on, items, progress, last_success: at }) {
  const since = at && ago(new Date(at * 1000).toISOString()).replace("now", "just now");
  return [
    BUILT_IN[way] ?? target,
    hosts.length && `${isOffThere ? "switched off in" : "from"} ${hosts.join(", ")}`,
    progress ? `${counted(progress, "item")} so far` : (items || (on && at)) && counted(items, "item"),
    on && since && `collected ${since}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function Row({ connection, connector, open, reload }) {
  const { name, on, state, trouble, problem, error } = connection;
  const title = titleOf(connection, connector);
  const [tone, word] = stateOf(connection);
  const label = connector && name !== connector.id ? `${title} (${name})` : title;
  const reason = problem ?? (on && state !== "collecting" && error);
  const isRefused = state === "failed" && trouble === "sign_in" && canConnect(connection, connector);
  const isUntried = !on && connector && (connection.way === "gh" || (connection.can_sign_in && !connection.signed_in));
  const needsSignIn = isRefused || isUntried;
  const way = connection.can_sign_in ? "Sign in" : "Use a token";
  const offMap = useOffMap();
  const text = html`${factsOf(connection)}
    ${reason && html`<p class="tone-${tone} trouble"><${Sentence} text=${reason} /></p>`}`;
  const head = html`<span class="cut">${label}</span> ${word && html`<${Tag} tone=${tone}>${word}<//>`}`;
  return html`<${Field} name=${head} text=${text}><div class="row connection-tools">
    ${needsSignIn && html`<${Button} aria-label="${way}: ${label}" disabled=${about.value.sample}
      onClick=${() => open("connect", name, connector)}>${way}<//>`}
    ${on && !(needsSignIn && connection.can_sign_in) && html`<${Button} kind="quiet" icon="RefreshCw" aria-label="Collect now: ${label}"
      aria-busy=${state === "collecting"}
      onClick=${() => post("/connections/collect", { name, wait: 1 }).then(reload)}>Collect now<//>`}
    <${Button} kind="quiet" icon="Info" label="Details of ${label}" onClick=${() => open("details", name, connector)} />
    ${on && html`<${MapSwitch} source="connections/${name}" name=${label} on=${!offMap.includes(`connections/${name}`)} />`}
    <${Switch} label=${label} on=${on} disabled=${!connection.usable || about.value.sample}
      onChange=${(wish) => post(routeOf(name, "switch"), { on: wish }).then(reload)} />
  </div><//>`;
}

function Offer({ connector, open }) {
  const isFolder = !connector.url && !connector.token;
  const action = isFolder ? "Add folder" : "Connect";
  return html`<${Field} name=${connector.label} text=${connector.brings}>
    <${Button} aria-label="${action} ${connector.label}" disabled=${about.value.sample}
      onClick=${() => open(isFolder ? "drive" : "connect", null, connector)}>${action}<//>
  <//>`;
}

/** Its child is given the listing, and functions that draw rows and open dialogs. */
function Listing({ children }) {
  const listing = useConnections();
  const [shown, setShown] = useState(null);
  const open = (kind, name, connector) => setShown({ kind, name, connector });
  const onClose = () => setShown(null);
  const onDone = () => listing.reload().then(onClose);
  return html`<${Loaded} from=${listing}>${(data) => {
    const row = (connection, connector) => html`<${Row} key=${connection.name} connection=${connection}
      connector=${connector} open=${open} reload=${listing.reload} />`;
    function rowsOf(connector) {
      const rows = data.connections.filter((each) => each.connector === connector.id);
      const offer = html`<${Offer} key=${connector.id} connector=${connector} open=${open} />`;
      return rows.some((each) => each.usable) ? rows.map((each) => row(each, connector))
        : [offer, ...rows.map((each) => row(each, connector))];
    }
    return html`${children({ ...data, row, rowsOf, open })}
      ${shown && html`<${Shown} key=${shown.kind} ...${{ ...shown, data, open, onDone, onClose }} />`}`;
  }}<//>`;
}

function Shown({ kind, name, connector, data, open, onDone, onClose }) {
  const connection = data.connections.find((each) => each.name === name);
  const shared = { connection, connector, onDone, onClose };
  if (kind === "add") return html`<${AddServer} connections=${data.connections} ...${shared} />`;
  if (kind === "drive") return html`<${AddDrive} ...${shared} />`;
  if (name && !connection) return null;
  if (kind === "connect") return html`<${Connect} redirect=${data.redirect_uri} ...${shared} />`;
  const title = titleOf(connection, connector);
  if (kind === "remove") return html`<${Remove} title=${title} ...${shared} />`;
  return html`<${Details} title=${title} onRemove=${() => open("remove", name, connector)}
    onConnect=${canConnect(connection, connector) && (() => open("connect", name, connector))} ...${shared} />`;
}

export const Connections = () => html`<${Listing}>${({ connectors, connections, problems, row, rowsOf, open }) => html`
  <${Section} title="Cloud connectors"
    text="Tickets, messages and pages, collected with tools that only read. None is contacted until you switch it on.">
    ${about.value.sample && html`<${Notice} text="The demo connects to nothing." />`}
    <div class="panel">${connectors.flatMap(rowsOf)}</div>
  <//>
  <${Section} title="Other MCP servers" text="Your own, and those in your agents' settings."
    tools=${html`<${Button} icon="Plus" disabled=${about.value.sample} onClick=${() => open("add")}>Add a server<//>`}>
    ${problems.map((text) => html`<${Notice} tone="warn" icon="TriangleAlert" text=${text} />`)}
    <div class="panel">${connections.filter((each) => !each.connector).map((each) => row(each))}</div>
  <//>`}<//>`;

export const Trackers = () => html`<${Listing}>${({ connectors, rowsOf }) => html`<div class="panel">
  ${connectors.filter((each) => each.tracker).flatMap(rowsOf)}
</div>`}<//>`;
