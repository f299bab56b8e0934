// The form for a server of the user's own.
import { html, useState } from "../vendor/ui.js";
import { send } from "../lib/api.js";
import { Segmented } from "../ui/controls.js";
import { Notice } from "../ui/states.js";
import { routeOf } from "./data.js";
import { FormDialog, useFields } from "./form.js";

const KINDS = [
  ["url", "A URL"],
  ["command", "A command"],
];

function pairsOf(text, separator, example) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const at = line.indexOf(separator);
      if (at < 1) throw new Error(`Write each on a line of its own, like \`${example}\`.`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    }),
  );
}

export function AddServer({ connections, onDone, onClose }) {
  const [kind, setKind] = useState("url");
  const [values, input] = useFields({ name: "", url: "", headers: "", command: "", environment: "" });
  const name = values.name.trim().toLowerCase();
  async function submit() {
    const server =
      kind === "url"
        ? { url: values.url, headers: pairsOf(values.headers, ":", "Authorization: Bearer …") }
        : { command: values.command, environment: pairsOf(values.environment, "=", "API_TOKEN=…") };
    await send("PUT", routeOf(name), server);
    onDone();
  }
  const lines = (placeholder) => ({ tag: "textarea", rows: 2, placeholder });
  const rule = { pattern: " *[A-Za-z0-9][\\w\\-]{0,63} *", title: "Letters, digits, - and _" };
  return html`<${FormDialog} title="Add a server" action="Add and switch on" onSubmit=${submit} onClose=${onClose}>
    <${Segmented} label="Where it is" value=${kind} options=${KINDS} onChange=${setKind} />
    ${input("name", "Name", { required: true, "data-first": true, placeholder: "tracker", ...rule })}
    ${kind === "url"
      ? [
          input("url", "URL", { required: true, inputmode: "url", placeholder: "https://example.com/mcp" }),
          input("headers", "Headers, one a line", lines("Authorization: Bearer …")),
        ]
      : [
          input("command", "Command", { required: true, placeholder: "uvx mcp-atlassian" }),
          input("environment", "Variables, one a line", lines("API_TOKEN=…")),
        ]}
    ${connections.some((each) => each.name === name && (each.on || each.origin === "own")) && html`<${Notice}
      tone="warn" icon="TriangleAlert" text="This replaces the connection of that name." />`}
    <p class="dim footnote">${kind === "url" ? "With no header, you can sign in afterwards." : "It runs as you, with no shell."}
      ${" "}The values are kept in a file that only you can read, and never shown again.</p>
  <//>`;
}
