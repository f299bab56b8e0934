import { html, useRef, useState } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { counted, sized } from "../lib/format.js";
import { loadBasics, settings } from "../lib/live.js";
import { MapSwitch } from "../map/switch.js";
import { Button, Entry, Segmented } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { useInventory } from "./sources.js";

const CHOICES = [
  ["content", "Read content"],
  ["name", "Name only"],
  ["off", "Skip"],
];
const FIRST_SHOWN = 15;

const choose = (extension, index) => post("/file-type", { extension, index }).then(loadBasics);

function skip(typed) {
  const extension = typed.toLowerCase().replace(/^[*.]+/, "");
  if (!/^[\w.+-]+$/.test(extension)) throw new Error("Give one extension, such as csv.");
  return choose(extension, "off");
}

export function FileTypes() {
  const chosen = settings.value.file_types;
  const [showsAll, setShowsAll] = useState(false);
  // The commonest come first, and keep their place when a choice changes their count.
  const places = useRef(new Map()).current;
  function inOrder(types) {
    for (const { extension } of types) if (!places.has(extension)) places.set(extension, places.size);
    return types
      .toSorted((a, b) => places.get(a.extension) - places.get(b.extension))
      .filter((each, index) => showsAll || index < FIRST_SHOWN || Object.hasOwn(chosen, each.extension));
  }
  return html`<${Loaded} from=${useInventory()}>${({ file_types: types }) => html`
    <${Section} title="File types"
      text="For every repo and folder. A file that is not text is found by its name at most.">
      <div class="panel is-dense">
        ${inOrder(types).map(({ extension, files, bytes }) => html`
          <${Field} key=${extension} name=${html`<code>.${extension}</code>`}>
            ${files > 0 && html`<span class="dim count">${counted(files, "file")} · ${sized(bytes)}</span>`}
            <div class="row">
              <${MapSwitch} extension=${extension} name=".${extension}" on=${chosen[extension]?.map !== false}
                disabled=${["name", "off"].includes(chosen[extension]?.index)} />
              <${Segmented} label=".${extension} files" options=${CHOICES} onChange=${(index) => choose(extension, index)}
                value=${Object.hasOwn(chosen, extension) ? chosen[extension].index : "content"} />
            </div>
          <//>`)}
        ${!types.length && html`<${Field} name="No file is indexed" text=${html`Add a repo or a folder under <a
          href="/settings/sources">Sources</a>, and its types are listed here.`} />`}
      </div>
      ${inOrder(types).length < types.length && html`<${Button} kind="quiet"
        onClick=${() => setShowsAll(true)}>Show all ${types.length}<//>`}
    <//>
    <${Section} title="Skip another type"><${Entry} label="The extension to skip" placeholder="csv" action="Skip"
      onSubmit=${skip} /><//>`}
  <//>`;
}
