// The snapshot in the system prompt, and recall before the first prompt.

import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { findAddress } from "./address.ts";
import { pageTitle, projectOf } from "./entries.ts";
import { reason } from "./files.ts";
import { readGuide, readPage, recall } from "./server.ts";
import type { Settings } from "./settings.ts";
import { recollection, snapshot } from "./wording.ts";

const RETRY_MS = 60_000;
/** A daemon may have to start first. Pi waits as long for an MCP server. */
const LONGEST_WAIT_MS = 10_000;

export function remember(pi: ExtensionAPI, settings: Settings) {
  let text = "";
  /** The journal page that was today's when the snapshot was taken. */
  let takenOn = "";
  let taking: Promise<void> | undefined;
  let retryAt = 0;
  let problem = "";
  let hasWarned = false;
  let owesRecall = false;

  function refresh(cwd: string) {
    const now = new Date();
    if (taking || takenOn === pageTitle(now) || Date.now() < retryAt) return;
    taking = take(now, cwd)
      .then(
        (taken) => {
          [text, takenOn, problem] = [taken, pageTitle(now), ""];
        },
        (error) => {
          [problem, retryAt] = [reason(error), Date.now() + RETRY_MS];
        },
      )
      .finally(() => {
        taking = undefined;
      });
  }

  function warnOnce(ctx: ExtensionContext) {
    if (!problem || hasWarned) return;
    hasWarned = true;
    const warning = `Pensieve cannot be reached: ${problem}. Pi goes on without it, and tries again on a later turn.`;
    if (ctx.hasUI) ctx.ui.notify(warning, "warning");
    else console.error(warning);
  }

  pi.on("session_start", (event, ctx) => {
    owesRecall = event.reason !== "reload";
    refresh(ctx.cwd);
  });

  pi.on("session_compact", () => {
    [takenOn, owesRecall] = ["", true];
  });

  pi.on("before_agent_start", async (event, ctx) => {
    refresh(ctx.cwd);
    const timer = new AbortController();
    await Promise.race([taking, sleep(LONGEST_WAIT_MS, null, timer)]).finally(() => timer.abort());
    warnOnce(ctx);
    if (text) event.systemPromptOptions.sections.pensieve_memory = text;
    if (!owesRecall || event.messageType === "custom" || !event.prompt.trim() || taking || problem) return;
    owesRecall = false;
    if (!settings.value("recall.enabled")) return;
    const content = await recalled(event.prompt, ctx.cwd).catch(() => "");
    if (content) return { message: { customType: "pensieve-recall", content, display: false } };
  });
}

async function take(now: Date, cwd: string): Promise<string> {
  const address = await findAddress();
  if (!address) return "";
  const yesterday = new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1, 12);
  const read = async (title: string) => ({ title, content: (await readPage(address, title)).content });
  const [guide, scratchpad, ...journals] = await Promise.all([
    readGuide(address),
    read("Scratchpad"),
    read(pageTitle(now)),
    read(pageTitle(yesterday)),
  ]);
  return snapshot({ guide, scratchpad: scratchpad.content, journals }, projectOf(cwd));
}

async function recalled(prompt: string, cwd: string): Promise<string> {
  const address = await findAddress();
  return address ? recollection(await recall(address, prompt, cwd)) : "";
}
