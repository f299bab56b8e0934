// Addresses within the file browser, and its calls. Bytes always go by this server, since the page may reach no other.
import { post, withQuery } from "../lib/api.js";

export const call = (method, parameters) => post(`/workspace/services/files/${method}`, parameters);

export const folderAddress = (folder, cursor) => withQuery("/workspace/files", { folder: folder || null, cursor });
export const fileAddress = (file, version) => withQuery("/workspace/files", { file, version });
export const folderOf = (path) => path.replace(/[^/]*\/?$/, "");

export async function download({ path, versionId }) {
  const { url } = await call("download", { path, versionId, viaServer: true, expiresIn: 3600 });
  Object.assign(document.createElement("a"), { href: url, download: "" }).click();
}
