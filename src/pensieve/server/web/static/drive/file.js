// One file: a preview, its facts and its versions. HTML is shown as source, and SVG as a picture, so neither runs.
import { html, useState } from "../vendor/ui.js";
import { moment, sized } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { go } from "../lib/router.js";
import { Code } from "../ui/code.js";
import { Button, Segmented } from "../ui/controls.js";
import { Markdown } from "../ui/markdown.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { download, fileAddress, folderAddress, folderOf } from "./calls.js";
import { DeleteButton, Trail } from "./parts.js";

const NoPreview = ({ text }) => html`<${Empty} icon="File" title="No preview" text=${text} />`;

function Picture({ url, name }) {
  const [isBroken, setBroken] = useState(false);
  return isBroken
    ? html`<${NoPreview} text="The browser cannot show this picture. Download it instead." />`
    : html`<img class="drive-picture" src=${url} alt=${name} onError=${() => setBroken(true)} />`;
}

const Rows = ({ rows: [heads, ...rest] }) => html`<div class="prose">
  <div class="wide" tabindex="0" role="region" aria-label="Rows"><table>
    <thead><tr>${heads.map((cell) => (cell ? html`<th scope="col">${cell}</th>` : html`<td />`))}</tr></thead>
    <tbody>${rest.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table></div>
</div>`;

function rendered({ file, picture, rows, text, language }) {
  if (picture) return html`<${Picture} url=${picture} name=${file.name} />`;
  if (rows) return html`<${Rows} rows=${rows} />`;
  return text && language === "markdown" ? html`<${Markdown} text=${text} />` : null;
}

function Preview({ of: preview }) {
  const [way, setWay] = useState("rendered");
  const [shown, { text, language, isCut }] = [rendered(preview), preview];
  if (!preview.file.size) return html`<${NoPreview} text="This file is empty." />`;
  if (!shown && !text) return html`<${NoPreview} text="Download it to open it." />`;
  return html`${shown && text && html`<div class="row"><${Segmented} label="Show as" value=${way} onChange=${setWay}
      options=${[["rendered", "Preview"], ["source", "Source"]]} /></div>`}
    ${isCut && html`<${Notice} text="Only its start is shown. Download it for the rest." />`}
    ${(way === "rendered" && shown) || html`<${Code} text=${text} language=${language} first=${1} copies />`}`;
}

const Facts = ({ file }) => html`<dl class="drive-facts">
  <dt>Size</dt><dd>${sized(file.size)}</dd>
  <dt>Type</dt><dd>${file.contentType}</dd>
  <dt>Stored</dt><dd>${moment(file.updatedAt)}</dd>
  <dt>By</dt><dd>${file.updatedBy}</dd>
  <dt>Search</dt><dd>${file.unsearched ? `By name only: ${file.unsearched}` : "By name and text"}</dd>
  <dt>MD5</dt><dd class="mono">${file.checksum}</dd>
</dl>`;

const Versions = ({ file, versions }) => html`<nav class="section" aria-label="Versions">
  <h3>Versions</h3>
  <div class="choices">${versions.map((each, age) => html`<a key=${each.versionId}
    href=${fileAddress(each.path, age ? each.versionId : null)} aria-current=${each.versionId === file.versionId || null}>
    <strong>Version ${each.version}</strong>
    <span class="dim grow cut">${each.updatedBy}, ${sized(each.size)}</span>
    <${Time} at=${each.updatedAt} />
  </a>`)}</div>
  ${versions.at(-1).version > 1 && html`<p class="dim">An agent can list the earlier ones.</p>`}
</nav>`;

export function File({ path, versionId }) {
  const preview = useResource("/workspace/files/preview", { path, versionId });
  const file = preview.data?.file;
  return html`<div class="scroller drive">
    <div class="row wraps">
      <${Trail} path=${path} />
      ${file && html`<${DeleteButton} path=${file.path} onDeleted=${() => go(folderAddress(folderOf(file.path)))} />
        <${Button} icon="Download" kind="primary" onClick=${() => download(file)}>Download<//>`}
    </div>
    <${Loaded} from=${preview}>${(data) => html`<div class="drive-file">
      <div class="stack">
        ${data.versions[0].versionId !== file.versionId && html`<${Notice} tone="warn" icon="Clock">
          This is version ${file.version}. <a href=${fileAddress(file.path)}>Show the newest</a><//>`}
        <${Preview} key=${file.versionId} of=${data} />
      </div>
      <div class="stack"><${Facts} file=${file} /><${Versions} file=${file} versions=${data.versions} /></div>
    </div>`}<//>
  </div>`;
}
