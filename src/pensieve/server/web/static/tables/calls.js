// Calls to the Tables service, and files in and out.
import { useEffect, useMemo, useState } from "../vendor/ui.js";
import { ApiError, key, request, send, withQuery } from "../lib/api.js";

export const call = (method, params = {}, abort) => send("POST", `/workspace/services/tables/${method}`, params, abort);

/** A method's answer, shaped as `useResource` gives it. */
export function useCall(method, params) {
  const asked = JSON.stringify(params);
  const [answer, setAnswer] = useState({});
  const loader = useMemo(() => {
    const leaving = new AbortController();
    let latest = 0;
    async function load() {
      const mine = ++latest;
      const result = await call(method, params, leaving.signal).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (mine !== latest || leaving.signal.aborted) return;
      // What is on the screen stays there while the server is away.
      const isPassing = result.error && result.error.code !== "not_found";
      setAnswer((old) => (isPassing && old.asked === asked && old.data ? old : { asked, ...result }));
    }
    return { leaving, load };
  }, [asked]);
  useEffect(() => {
    loader.load();
    return () => loader.leaving.abort();
  }, [loader]);
  return { ...(answer.asked === asked && answer), reload: loader.load };
}

export async function download(table, selection, format) {
  const response = await request("POST", "/workspace/exports", { tableId: table.id, ...selection, format });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = `${table.name}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** `options` are pairs. Unlike `fetch`, this kind of request tells how much has been sent. */
export function upload(file, options, onProgress, abort) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    const lastLine = () => JSON.parse(sending.responseText.split("\n").at(-2) ?? sending.responseText);
    sending.open("POST", `/api/v1${withQuery("/workspace/imports", { progress: true })}&${new URLSearchParams(options)}`);
    sending.setRequestHeader("Authorization", `Bearer ${key.peek()}`);
    sending.upload.onprogress = ({ loaded, total }) => onProgress({ stage: "sending", done: loaded, total });
    sending.onprogress = () => sending.responseText.includes("\n") && onProgress(lastLine().progress);
    sending.onloadend = () => {
      const isJson = sending.getResponseHeader("Content-Type")?.includes("json");
      const { result, error } = isJson && sending.responseText ? lastLine() : {};
      if (result) resolve(result);
      else reject(new ApiError(error?.code, error?.message ?? "The file could not be sent, or the server stopped."));
    };
    abort.addEventListener("abort", () => sending.abort());
    sending.send(file);
  });
}
