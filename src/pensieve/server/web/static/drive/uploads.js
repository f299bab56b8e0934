// Uploads go on while the person looks at other pages. One that fails is listed, and the rest continue.
import { html, signal, useRef } from "../vendor/ui.js";
import { counted, number, sized } from "../lib/format.js";
import { Button } from "../ui/controls.js";
import { Meter, Notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { call } from "./calls.js";

const [AT_ONCE, ATTEMPTS, MOST_NAMED] = [4, 5, 5];

export const progress = signal(null);
const failures = signal([]);
const waiting = [];

const advance = (changes) => (progress.value = { ...progress.value, ...changes });

addEventListener("beforeunload", (event) => progress.value && event.preventDefault());

async function put(url, body) {
  for (let attempt = 1; ; attempt++) {
    const status = await fetch(url, { method: "PUT", body }).then((response) => response.status, () => 0);
    if (status === 200) return;
    if (attempt === ATTEMPTS || (status && status !== 429 && status < 500))
      throw new Error(status ? `The server answered ${status}.` : "It could not be read, or the server is away.");
    await new Promise((resolve) => setTimeout(resolve, 250 * 2 ** attempt));
  }
}

async function send({ path, file }) {
  const { parts, versionId } = await call("uploadParts", { path, size: file.size, viaServer: true, expiresIn: 3600 });
  for (const { url, offset, size } of parts) {
    await put(url, file.slice(offset, offset + size));
    advance({ done: progress.value.done + size });
  }
  await call("commitUpload", { versionId });
}

async function work() {
  advance({ workers: progress.value.workers + 1 });
  while (waiting.length) {
    const next = waiting.shift();
    await send(next).then(
      () => advance({ sent: progress.value.sent + 1 }),
      (error) => (failures.value = [...failures.value, `${next.path}: ${error.message}`]),
    );
  }
  const { workers, sent } = advance({ workers: progress.value.workers - 1 });
  if (workers) return;
  progress.value = null;
  if (sent) toast(`Uploaded ${counted(sent, "file")}`);
}

/** `files` are pairs of a path within the folder and a File. */
export function upload(folder, files) {
  if (!files.length) return toast("There is no file in that to upload.", { tone: "bad" });
  if (!progress.value) {
    progress.value = { done: 0, total: 0, sent: 0, count: 0, workers: 0 };
    failures.value = [];
  }
  const { total, count } = progress.value;
  advance({ total: files.reduce((sum, [, file]) => sum + file.size, total), count: count + files.length });
  for (const [name, file] of files) waiting.push({ path: folder + name, file });
  while (waiting.length && progress.value.workers < AT_ONCE) work();
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const some = await new Promise((...settle) => reader.readEntries(...settle));
    if (!some.length) return found.flat();
    found.push(...(await Promise.all(some.map(filesIn))));
  }
}

export async function dropped({ items }) {
  const lists = [...items].filter((item) => item.kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesIn(entry) : [[file.name, file]];
  });
  return (await Promise.all(lists)).flat();
}

export function UploadButton({ folder, takesFolder, children, ...rest }) {
  const input = useRef();
  function chosen({ target }) {
    upload(folder, [...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
    target.value = "";
  }
  return html`<${Button} onClick=${() => input.current.click()} ...${rest}>${children}<//>
    <input type="file" hidden multiple webkitdirectory=${takesFolder} ref=${input} onChange=${chosen} />`;
}

export function Uploading() {
  const [now, failed] = [progress.value, failures.value];
  return html`${now && html`<${Meter} label="Uploaded ${number(now.sent)} of ${counted(now.count, "file")}"
      format=${sized} of=${{ done: now.done, total: now.total || 1 }} />`}
    ${failed.length > 0 && html`<div class="row">
      <div class="grow"><${Notice} tone="bad" icon="CircleAlert" role="alert">
        <strong>${counted(failed.length, "file")} could not be uploaded</strong>
        ${failed.slice(0, MOST_NAMED).map((each) => html`<br />${each}`)}
      <//></div>
      <${Button} icon="X" label="Dismiss" kind="quiet" onClick=${() => (failures.value = [])} />
    </div>`}`;
}
