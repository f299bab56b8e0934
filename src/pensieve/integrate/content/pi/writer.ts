// The extension as it runs in the background `pi -p`: it supplies the prompt, and delivers the answer.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { isWanted } from "./address.ts";
import { masked } from "./command.ts";
import { conclude, deliver } from "./delivery.ts";
import { prompt, record } from "./notes.ts";
import * as spool from "./spool.ts";

const LONGEST_MS = 10 * 60_000;

export function writeEntry(pi: ExtensionAPI, id: string) {
  let part: spool.Part | undefined;
  let answer: string | undefined;

  async function promptForPart(): Promise<string | undefined> {
    const holder = spool.parts().find((each) => each.id === id);
    if (!holder || !spool.pass(id, holder.pid, process.pid)) return;
    part = spool.read(id);
    const text = (await isWanted()) ? await masked(record(part.notes), part.session) : null;
    if (text !== null) return prompt(text);
    spool.finish(id);
  }

  pi.on("input", async () => {
    setTimeout(() => process.exit(1), LONGEST_MS).unref();
    const text = await promptForPart().catch(() => undefined);
    return text ? { action: "transform", text } : { action: "handled" };
  });

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const text = message.content.map((each) => (each.type === "text" ? each.text : "")).join("");
    const hasFailed = message.stopReason === "error" || message.stopReason === "aborted";
    answer = hasFailed ? undefined : text.replace(/^\s*<think>.*?(<\/think>|$)/s, "").trim() || undefined;
  });

  pi.on("session_shutdown", async () => {
    if (part && answer !== undefined) conclude(id, part, answer);
    await deliver();
  });
}
