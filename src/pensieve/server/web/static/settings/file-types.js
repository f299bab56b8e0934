import { html } from "../vendor/ui.js";
import { counted, sized } from "../lib/format.js";
import { changeSettings, settings } from "../lib/live.js";
import { Entry, Segmented } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { useInventory } from "./sources.js";

const CHOICES = [["content", "Read content"], ["name", "Name only"], ["off", "Skip"]];

function choose(extension, index) {
  const types = settings.value.file_types;
  return changeSettings({ file_types: { ...types, [extension]: { ...types[extension], index } } });
}

function skip(typed) {
  const extension = typed.toLowerCase().replace(/^[*.]+/, "");
  if (!/^[\w.+-]+$/.test(extension)) throw new Error("Give one extension, such as csv.");
  return choose(extension, "off");
}

export function FileTypes() {
  const chosen = settings.value.file_types;
  return html`<${Loaded} from=${useInventory()}>${({ file_types: types }) => html`
    <${Section} title="File types" text="For every repo and folder. A file that is not text is found by its name at most.">
      <div class="panel is-dense">
        ${types.toSorted((a, b) => a.extension.localeCompare(b.extension)).map(({ extension, files, bytes }) => html`
          <${Field} key=${extension} name=${html`<code>.${extension}</code>`}>
            ${files > 0 && html`<span class="dim count">${counted(files, "file")} · ${sized(bytes)}</span>`}
            <${Segmented} label=".${extension} files" options=${CHOICES} onChange=${(index) => choose(extension, index)}
              value=${Object.hasOwn(chosen, extension) ? chosen[extension].index : "content"} />
          <//>`)}
        ${!types.length && html`<${Field} name="No file is indexed" text=${html`Add a repo or a folder under <a href="/settings/sources">Sources</a>, and its types are listed here.`} />`}
      </div>
    <//>
    <${Section} title="Skip another type"><${Entry} label="The extension to skip" placeholder="csv" action="Skip" onSubmit=${skip} /><//>`}
  <//>`;
}
