// How long the documents are, beside the two settings that decide how much of each is read.
import { html, useState } from "../vendor/ui.js";
import { counted, number } from "../lib/format.js";
import { changeSettings, settings } from "../lib/live.js";
import { Field, Section } from "../ui/page.js";

const PAGE_CHARS = 3000;

export function Lengths({ lengths: { bands, cut } }) {
  const { chunk_chars: chars, max_chunks: limit } = settings.value;
  const total = bands.reduce((sum, band) => sum + band.documents, cut);
  const bars = bands.map(({ fewest, most, documents }) => ({
    label: fewest === most ? number(most) : `${number(fewest)}–${number(most)}`,
    documents,
  }));
  if (limit > 0) bars.push({ label: `over ${number(limit)}`, documents: cut, isCut: true });
  const verdict = cut ? `${number(cut)} longer than the limit, and read only up to it` : "each read to its end";
  const pages = counted(Math.ceil((chars * limit) / PAGE_CHARS), "page");
  return html`<${Section} title="Document length"
    text="Documents are searched in passages. Changing either number reads them all again.">
    <div class="panel">
      <${Field} name=${total ? `${counted(total, "document")}: ${verdict}` : "No document has been read"} />
      ${total > 0 && html`<${Chart} bars=${bars} />`}
      <${Field} name="Passage length" text="In characters, from 200 to 20,000.">
        <${Amount} label="Passage length" name="chunk_chars" min="200" max="20000" />
      <//>
      <${Field} name="Most passages of one document" text=${limit ? `About ${pages}. 0 reads all.` : "0 reads all."}>
        <${Amount} label="Most passages of one document" name="max_chunks" min="0" />
      <//>
    </div>
  <//>`;
}

function Chart({ bars }) {
  const tallest = Math.max(...bars.map((bar) => bar.documents));
  return html`<table class="lengths">
    <thead><tr><th scope="col">Passages</th><th scope="col">Documents</th></tr></thead>
    <tbody>${bars.map(({ label, documents, isCut }) => html`<tr key=${label} class=${isCut && "is-cut"}>
      <th scope="row">${label}</th>
      <td><div>${documents > 0 && html`<span class="length-bar"
        style=${{ width: `${(85 * documents) / tallest}%` }} />`}${number(documents)}</div></td>
    </tr>`)}</tbody>
  </table>`;
}

/** Saves on Enter or on leaving, and not at each step of the arrows, since saving starts a long job. */
function Amount({ name, label, ...range }) {
  const [typed, setTyped] = useState(null);
  const [problem, setProblem] = useState(null);
  async function save(event) {
    event.preventDefault();
    const input = event.currentTarget.querySelector("input");
    if (typed === null) return;
    if (!input.validity.valid) return setProblem(input.validationMessage);
    try {
      if (input.valueAsNumber !== settings.value[name]) await changeSettings({ [name]: input.valueAsNumber });
      setTyped(null);
      setProblem(null);
    } catch (error) {
      setProblem(error.message);
    }
  }
  return html`<form class="amount" novalidate onSubmit=${save} onFocusOut=${save}>
    <input class="input" type="number" required aria-label=${label} value=${typed ?? settings.value[name]}
      onInput=${(event) => setTyped(event.target.value)} ...${range} />
    ${problem && html`<p class="tone-bad" role="alert">${problem}</p>`}
  </form>`;
}
