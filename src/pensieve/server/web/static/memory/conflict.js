// Two people changed one page. What they changed apart is merged, and the rest is chosen by hand.
import { diff3Merge } from "../vendor/merge.js";
import { html, useMemo, useState } from "../vendor/ui.js";
import { counted } from "../lib/format.js";
import { Button, Segmented } from "../ui/controls.js";
import { Section } from "../ui/page.js";
import { Notice } from "../ui/states.js";
import { Difference } from "./history.js";

const CHOICES = [
  ["both", "Both"],
  ["mine", "Yours"],
  ["theirs", "Theirs"],
];

const linesOf = ({ a, b }, choice = "both") => ({ mine: a, theirs: b, both: [...b, ...a] })[choice];

export function Conflict({ base, mine, theirs, onMerged, onClose }) {
  const parts = useMemo(() => diff3Merge(...[mine, base, theirs.content].map((text) => text.split("\n"))), []);
  const [choices, setChoices] = useState({});
  const clashes = parts.filter((part) => part.conflict).length;
  const merged = () => parts.flatMap((part, index) => part.ok ?? linesOf(part.conflict, choices[index])).join("\n");
  const side = (name, lines) => html`<div><h3 class="dim cut">${name}</h3><pre>${lines.join("\n") || "(nothing)"}</pre></div>`;
  return html`<div class="editor">
    <${Notice} tone="warn" icon="GitMerge" role="alert">
      <strong>Not saved yet.</strong> ${theirs.updated_by} wrote revision ${theirs.rev} while you edited.${" "}
      ${clashes ? `You both changed ${counted(clashes, "place")}.` : "Your changes and theirs do not overlap."}
    <//>
    <div class="scroller stack conflict" tabindex="0">
      ${parts.map(({ conflict }, index) => conflict && html`<${Section} title="Line ${conflict.aIndex + 1}"
        tools=${html`<${Segmented} label="Keep at line ${conflict.aIndex + 1}" value=${choices[index] ?? "both"} options=${CHOICES}
          onChange=${(choice) => setChoices({ ...choices, [index]: choice })} />`}>
        <div class="sides">${side("Yours", conflict.a)}${side(`Theirs (${theirs.updated_by})`, conflict.b)}</div>
      <//>`)}
      <${Section} title="What they changed"><${Difference} before=${base} after=${theirs.content} /><//>
      <${Section} title="What you changed"><${Difference} before=${base} after=${mine} /><//>
    </div>
    <div class="row editor-foot">
      <span class="grow dim">You see the result in the editor before it is saved.</span>
      <${Button} onClick=${onClose}>Back<//>
      <${Button} kind="primary" onClick=${() => onMerged(merged())}>Merge<//>
    </div>
  </div>`;
}
