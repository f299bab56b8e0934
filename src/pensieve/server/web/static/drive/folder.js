// One folder, a page at a time.
import { html, useEffect, useState } from "../vendor/ui.js";
import { counted, number, sized } from "../lib/format.js";
import { usePoll } from "../lib/poll.js";
import { useResource } from "../lib/resource.js";
import { go } from "../lib/router.js";
import { Button, Entry } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { Empty, Loaded } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { attempt } from "../ui/toast.js";
import { call, download, fileAddress, folderAddress } from "./calls.js";
import { DeleteButton, Trail } from "./parts.js";
import { dropped, progress, UploadButton, Uploading, upload } from "./uploads.js";

const PAGE = 300;
const ICONS = { image: "FileImage", audio: "FileMusic", video: "FileVideoCamera", text: "FileText" };

const Name = ({ icon, href, children }) =>
  html`<th scope="row"><a href=${href}><${Icon} name=${icon} /><bdi>${children}</bdi></a></th>`;

const Rows = ({ folder, listing, onDeleted }) => html`<div class="panel"><table class="drive-list">
  <thead><tr>
    <th scope="col">Name</th><th scope="col" class="drive-size">Size</th>
    <th scope="col" class="when-wide">Stored</th><th scope="col" class="when-wide">By</th>
    <th scope="col"><span class="unseen">Actions</span></th>
  </tr></thead>
  <tbody>
    ${listing.folders.map((path) => html`<tr key=${path}>
      <${Name} icon="Folder" href=${folderAddress(path)}>${path.slice(folder.length)}<//>
      <td /><td class="when-wide" /><td class="when-wide" />
      <td class="drive-actions"><${DeleteButton} path=${path} onDeleted=${onDeleted} /></td>
    </tr>`)}
    ${listing.entries.map((file) => html`<tr key=${file.path}>
      <${Name} icon=${ICONS[file.contentType.match(/^(image|audio|video|text)\//)?.[1]] ?? "File"}
        href=${fileAddress(file.path)}>${file.name}<//>
      <td class="drive-size">${sized(file.size)}</td>
      <td class="when-wide"><${Time} at=${file.updatedAt} /></td>
      <td class="when-wide drive-author cut">${file.updatedBy}</td>
      <td class="drive-actions">
        <${Button} icon="Download" label="Download ${file.name}" kind="quiet" onClick=${() => download(file)} />
        <${DeleteButton} path=${file.path} onDeleted=${onDeleted} />
      </td>
    </tr>`)}
  </tbody>
</table></div>`;

function NewFolder({ folder }) {
  const [isAsking, setAsking] = useState(false);
  async function open(name) {
    // The server says what is wrong with a name.
    await call("list", { path: folder + name, limit: 1 });
    setAsking(false);
    go(folderAddress(folder + name));
  }
  return html`<${Button} icon="Plus" onClick=${() => setAsking(true)}>New folder<//>
    ${isAsking && html`<${Dialog} title="New folder" onClose=${() => setAsking(false)}><div class="stack">
      <p class="dim">A folder is kept once it has a file in it.</p>
      <${Entry} label="The folder's name" placeholder="reports" action="Open" onSubmit=${open} />
    </div><//>`}`;
}

function Usage({ of: { files, bytes, unsearched } }) {
  const reasons = Object.entries(unsearched).map(([reason, count]) => `${number(count)} ${reason}`);
  return html`<p class="dim drive-usage">The workspace has ${counted(files, "file")}, ${sized(bytes)}.
    ${reasons.length > 0 && ` Searched by name only: ${reasons.join(", ")}.`}</p>`;
}

export function Folder({ folder, cursor }) {
  const listing = useResource("/workspace/files", { path: folder, cursor, limit: PAGE });
  const usage = useResource("/workspace/files/usage");
  const [isOver, setOver] = useState(false);
  const reload = () => Promise.all([listing.reload(), usage.reload()]);
  const isUploading = progress.value !== null;
  usePoll(listing.reload);
  usePoll(usage.reload, 30);
  useEffect(() => (isUploading ? () => void reload() : undefined), [isUploading, listing.reload]);
  function over(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") attempt(async () => upload(folder, await dropped(event.dataTransfer)));
  }
  return html`<div class="scroller drive ${isOver ? "is-over" : ""}" onDragOver=${over} onDragLeave=${over} onDrop=${over}>
    <div class="row wraps">
      <${Trail} path=${folder} />
      <${NewFolder} folder=${folder} />
      <${UploadButton} folder=${folder} takesFolder icon="Folder">Upload a folder<//>
      <${UploadButton} folder=${folder} kind="primary">Upload files<//>
    </div>
    <${Uploading} />
    <${Loaded} from=${listing}>${(page) => page.entries.length + page.folders.length
      ? html`<${Rows} folder=${folder} listing=${page} onDeleted=${reload} />`
      : html`<${Empty} icon="Folder" title=${folder ? "This folder is empty" : "No files yet"}
          text="Drop files here, or run \`pensieve files upload\`. What agents write with Files appears here too." />`}<//>
    ${(cursor || listing.data?.nextCursor) && html`<div class="row">
      ${cursor && html`<${Button} href=${folderAddress(folder)}>First page<//>`}
      ${listing.data?.nextCursor && html`<${Button} href=${folderAddress(folder, listing.data.nextCursor)}>Next page<//>`}
    </div>`}
    ${usage.data?.files > 0 && html`<${Usage} of=${usage.data} />`}
  </div>`;
}
