// The Workspace's files. The address names a `folder`, or a `file` and perhaps its `version`.
import { html } from "../vendor/ui.js";
import { parameter } from "../lib/router.js";
import { File } from "./file.js";
import { Folder } from "./folder.js";

export function Drive() {
  const [file, cursor] = [parameter("file"), parameter("cursor")];
  if (file) return html`<${File} key=${file} path=${file} versionId=${parameter("version")} />`;
  const names = (parameter("folder") ?? "").split("/").filter((name) => name && name !== ".");
  const folder = names.map((name) => `${name}/`).join("");
  return html`<${Folder} key="${folder}\n${cursor}" folder=${folder} cursor=${cursor} />`;
}
