// One method: what it takes, its description, and a call to try.
import { html, useState } from "../vendor/ui.js";
import { Form } from "../accounts/parts.js";
import { post, send } from "../lib/api.js";
import { useResource } from "../lib/resource.js";
import { Button, Command } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Loaded } from "../ui/states.js";
import { TextArea, toolPath } from "./parts.js";

const LONGEST_SHOWN = 100_000;
const BLANKS = { integer: 0, number: 0, boolean: false, array: [], string: "" };

const typeName = (schema) => schema.$ref?.split("/").at(-1);
const resolved = (schema, types) => types[typeName(schema)] ?? schema;

function typeOf(schema) {
  const choices = schema.enum?.slice(0, 8).map((each) => JSON.stringify(each)) ?? (schema.anyOf ?? schema.oneOf)?.map(typeOf);
  if (choices) return choices.join(" | ") + (schema.enum?.length > 8 ? " | …" : "");
  if (schema.type === "array" && schema.items) return `list of ${typeOf(schema.items)}`;
  return typeName(schema) ?? [schema.type ?? "any"].flat().join(" | ");
}

/** The required arguments, to be filled in. */
function outline(given, types, depth = 0) {
  const schema = resolved(given, types);
  const inner = (each) => (depth < 4 ? outline(each ?? {}, types, depth + 1) : null);
  const first = (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.[0];
  if (schema.enum) return schema.enum[0];
  if (first && !schema.properties) return inner(first);
  const required = (schema.required ?? []).slice(0, 12).map((name) => [name, inner(schema.properties?.[name])]);
  return schema.default ?? BLANKS[[schema.type].flat()[0]] ?? Object.fromEntries(required);
}

function parsed(text) {
  try {
    return JSON.parse(text || "{}");
  } catch (error) {
    throw new Error(`The arguments are not JSON: ${error.message}`);
  }
}

export function MethodDialog({ tool, method, reload, onClose }) {
  const spec = useResource(`${toolPath(tool.id)}/methods/${method.name}`);
  const [isEditing, setEditing] = useState(false);
  async function describe({ description }) {
    await send("PATCH", toolPath(tool.id), { method_descriptions: { [method.name]: description } });
    await reload();
    setEditing(false);
  }
  return html`<${Dialog} title=${method.name} onClose=${onClose}><div class="stack method">
    <div class="row"><span class="mono dim grow">${method.operation}</span>
      ${!isEditing && html`<${Button} icon="FilePen" kind="quiet" onClick=${() => setEditing(true)}>Describe<//>`}</div>
    ${isEditing ? html`<${Form} action="Save" onSubmit=${describe} beside=${html`<${Button} onClick=${() => setEditing(false)}>Cancel<//>`}>
        <${TextArea} label="Description" name="description" rows="6" maxlength="8000" defaultValue=${method.description}
          hint="Say which arguments matter. It outlasts a refresh; left empty, it is the service's own." />
      <//>`
      : method.description && html`<p class="plain" dir="auto">${method.description}</p>`}
    <${Loaded} from=${spec}>${({ methods: [{ params }], types }) => html`<${Trial} params=${params} types=${types}
      route="/workspace/services/${tool.id}/${method.name}" />`}<//>
  </div><//>`;
}

function Trial({ params, types, route }) {
  const [result, setResult] = useState(null);
  const { properties = {}, required = [] } = resolved(params, types);
  async function call({ params: text }) {
    setResult(null);
    const reply = JSON.stringify(await post(route, parsed(text)), null, 2);
    setResult(reply.length > LONGEST_SHOWN ? `${reply.slice(0, LONGEST_SHOWN)}\n…` : reply);
  }
  return html`${Object.keys(properties).length > 0 && html`<dl class="panel is-dense">
      ${Object.entries(properties).map(([name, each]) => html`<div class="field argument" key=${name}>
        <dt><strong>${name}</strong> <span class="mono dim">${typeOf(each)}${required.includes(name) ? ", required" : ""}</span></dt>
        <dd class="dim" dir="auto">${each.description}</dd>
      </div>`)}
    </dl>`}
    <${Form} action="Call" onSubmit=${call}>
      <${TextArea} label="Arguments" name="params" isCode rows="5" defaultValue=${JSON.stringify(outline(params, types), null, 2)}
        hint="This is a real call, with the tool's credential, and it is logged." />
    <//>
    <div role="status" class="result">${result && html`<${Command} text=${result} label="Copy the result" />`}</div>`;
}
