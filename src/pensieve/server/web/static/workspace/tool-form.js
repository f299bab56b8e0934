// Registers a tool, or changes one. A secret is only ever sent, so what is left empty stays as it is.
import { html, useState } from "../vendor/ui.js";
import { Form, Input } from "../accounts/parts.js";
import { post, send } from "../lib/api.js";
import { isTeam } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { Button, Segmented, Select } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { TextArea, toolPath } from "./parts.js";

export const CREDENTIALS = {
  none: "None",
  bearer: "Bearer token",
  basic: "User and password",
  header: "Key in a header",
  query: "Key in the query",
  client_credentials: "OAuth client credentials",
  oauth: "Sign in with OAuth",
};
const NAMES = { basic: "User", header: "Header", query: "Query parameter", client_credentials: "Client id" };
const SECRETS = { bearer: "Token", basic: "Password", header: "Key", query: "Key", client_credentials: "Client secret" };
const WAYS = [["openapi", "OpenAPI"], ["mcp", "MCP server"], ["command", "MCP command"]];
const SOURCES = [["url", "From a URL"], ["file", "A file"], ["text", "Pasted"]];
const MOST_BYTES = 32e6;

const lines = (text) => text.split("\n").map((each) => each.trim()).filter(Boolean);

function base64Of(file) {
  if (file.size > MOST_BYTES) throw new Error("A document may be at most 32 MB.");
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").at(-1));
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

function variable(line) {
  const at = line.indexOf("=");
  if (at < 1) throw new Error("Write each variable as NAME=value.");
  return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
}

async function fieldsOf(typed, credential, tool) {
  return {
    name: typed.name || undefined,
    description: typed.description.replaceAll("\r\n", "\n") === tool?.description ? undefined : typed.description,
    url: typed.url || undefined,
    document_url: typed.document_url || undefined,
    document: typed.document || undefined,
    document_base64: typed.file?.name ? await base64Of(typed.file) : undefined,
    command: typed.command ? lines(typed.command) : undefined,
    environment: typed.environment || typed.command ? Object.fromEntries(lines(typed.environment).map(variable)) : undefined,
    timeout_seconds: typed.timeout ? Number(typed.timeout) : undefined,
    credential: credential === "keep" ? undefined
      : { kind: credential, name: typed.credential_name, secret: typed.secret, token_url: typed.token_url, scopes: typed.scopes },
  };
}

export function ToolForm({ tool, onSaved, onClose }) {
  const isAdmin = useResource("/access/me").data?.scopes.includes("admin");
  const [way, setWay] = useState(tool?.is_command ? "command" : (tool?.kind ?? "openapi"));
  const [credential, setCredential] = useState(tool ? "keep" : "none");
  const asksReach = isTeam && isAdmin && way !== "command";
  async function submit(typed) {
    const fields = await fieldsOf(typed, way === "command" ? "keep" : credential, tool);
    if (asksReach) fields.allow_private = Boolean(typed.allow_private);
    const kind = way === "openapi" ? way : "mcp";
    await onSaved(await (tool ? send("PATCH", toolPath(tool.id), fields) : post("/workspace/tools", { kind, ...fields })));
    onClose();
  }
  return html`<${Dialog} title=${tool ? `Edit ${tool.name}` : "Register a tool"} onClose=${onClose}>
    <${Form} action=${tool ? "Save" : "Register"} onSubmit=${submit} beside=${html`<${Button} onClick=${onClose}>Cancel<//>`}>
      ${!tool && html`<div><${Segmented} label="Kind of tool" value=${way} onChange=${setWay}
        options=${isAdmin || !isTeam ? WAYS : WAYS.slice(0, 2)} /></div>`}
      <${Input} label="Name" name="name" required=${Boolean(tool)} defaultValue=${tool?.name} maxlength="64" autocomplete="off" data-first
        hint=${tool ? "Scripts must follow a new name after their next sync." : "dog-api is DogApi in the SDK. Left empty, it is the service's own."} />
      ${way === "openapi" && html`<${DocumentFields} tool=${tool} />`}
      ${way === "mcp" && html`<${Input} label="Server URL" name="url" type="url" required=${!tool} placeholder=${tool?.target ?? "https://example.com/mcp"} />`}
      ${way === "command" ? html`
          <${TextArea} label="Command" name="command" isCode required=${!tool} placeholder=${tool?.target}
            hint="The program on the first line, then one argument to a line. It runs on the server, as Pensieve does." />
          <${TextArea} label="Environment variables" name="environment" isCode hint="NAME=value, one to a line. They are not shown again, and a new command needs them anew." />`
        : html`<${CredentialFields} kind=${credential} onChange=${setCredential} tool=${tool} signsIn=${way === "mcp"} />`}
      <${TextArea} label="Description" name="description" defaultValue=${tool?.description} maxlength="8000"
        hint="Agents read this in their SDK. Left empty, it is the service's own." />
      ${tool && html`<${Input} label="Seconds to wait for an answer" name="timeout" type="number" step="any" min="0.1" max="600"
        defaultValue=${tool.timeout_seconds} />`}
      ${asksReach && html`<label class="row"><input type="checkbox" name="allow_private" defaultChecked=${tool?.allow_private} />
        Allow private addresses, such as this server's own network</label>`}
    <//>
  <//>`;
}

function DocumentFields({ tool }) {
  const [source, setSource] = useState(tool && !tool.document_url ? "file" : "url");
  return html`<div><${Segmented} label="Where the document is" value=${source} options=${SOURCES} onChange=${setSource} /></div>
    ${source === "url" && html`<${Input} label="Document URL" name="document_url" type="url" required=${!tool}
      placeholder=${tool?.document_url || "https://example.com/openapi.json"} />`}
    ${source === "file" && html`<${Input} label="Document file" name="file" type="file" class="file-input" required=${!tool} />`}
    ${source === "text" && html`<${TextArea} label="Document" name="document" isCode rows="6" required=${!tool} hint="JSON or YAML." />`}
    <${Input} label="Base URL" name="url" type="url" required=${false} placeholder=${tool?.target}
      hint=${tool ? "Another origin needs the credential again." : "Left empty, it is the server that the document names."} />`;
}

function CredentialFields({ kind, onChange, tool, signsIn }) {
  const kinds = Object.entries(CREDENTIALS).filter(([each]) => signsIn || each !== "oauth");
  const options = tool ? [["keep", `As it is: ${CREDENTIALS[tool.credential]}`], ...kinds] : kinds;
  return html`<div class="row wraps"><strong>Credential</strong>
      <${Select} label="Credential" value=${kind} options=${options} onChange=${onChange} /></div>
    ${NAMES[kind] && html`<${Input} key=${kind} label=${NAMES[kind]} name="credential_name" autocomplete="off" />`}
    ${SECRETS[kind] && html`<${Input} label=${SECRETS[kind]} name="secret" type="password" autocomplete="new-password"
      required=${kind !== "basic"} hint="It is stored encrypted, and is not shown again." />`}
    ${kind === "client_credentials" && html`<${Input} label="Token endpoint" name="token_url" type="url" />`}
    ${["client_credentials", "oauth"].includes(kind) && html`<${Input} label="Scopes" name="scopes" required=${false}
      hint="Separated by spaces. Left empty, the service chooses." />`}`;
}
