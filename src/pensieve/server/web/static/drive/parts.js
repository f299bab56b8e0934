// What a folder's page and a file's both have.
import { html, useState } from "../vendor/ui.js";
import { send, withQuery } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { Button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { folderAddress } from "./calls.js";

export function Trail({ path }) {
  const names = ["Files", ...path.split("/").filter(Boolean)];
  const folder = (depth) => names.slice(1, depth + 1).map((name) => `${name}/`).join("");
  return html`<nav class="drive-trail" aria-label="Folders"><ol>
    ${names.slice(0, -1).map((name, depth) => html`<li><a href=${folderAddress(folder(depth))}><bdi>${name}</bdi></a></li>`)}
    <li><h2><bdi>${names.at(-1)}</bdi></h2></li>
  </ol></nav>`;
}

/** A path that ends in a slash is a folder. */
export function DeleteButton({ path, onDeleted }) {
  const [isAsking, setAsking] = useState(false);
  const close = () => setAsking(false);
  async function erase() {
    const { deleted } = await send("DELETE", withQuery("/workspace/files", { path }));
    close();
    toast(`Deleted ${counted(deleted, "file")}`);
    onDeleted();
  }
  const isFolder = path.endsWith("/");
  return html`<${Button} icon="Trash2" label="Delete ${path}" kind="quiet" onClick=${() => setAsking(true)} />
    ${isAsking && html`<${Dialog} title=${isFolder ? "Delete this folder?" : "Delete this file?"} onClose=${close}
      footer=${html`<span class="grow" /><${Button} onClick=${close}>Cancel<//>
        <${Button} kind="danger" onClick=${erase}>Delete<//>`}>
      <p>${isFolder && "Every file in "}<strong><bdi>${path}</bdi></strong> will be erased for everyone, with all its
        versions. This cannot be undone.</p>
    <//>`}`;
}
