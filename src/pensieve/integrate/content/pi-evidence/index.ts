// Pensieve's collector of evidence for Pi. It hands each event to `pensieve evidence hook`, which masks and keeps it.
// `pensieve evidence install pi` writes this folder, and `pensieve evidence uninstall pi` takes it away.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionAPI, type ExtensionContext, VERSION } from "@earendil-works/pi-coding-agent";

const HOOK_MS = 60_000;
const CREDENTIAL_HEADER = /cookie|auth|api-key/i;

/** Tells whether the hook ran to its end. */
function runHook(event: object): Promise<boolean> {
  return new Promise((resolve) => {
    const [program, ...words] = JSON.parse(readFileSync(join(import.meta.dirname, "command.json"), "utf8")).command;
    const child = spawn(program, words, { stdio: ["pipe", "ignore", "ignore"], timeout: HOOK_MS, windowsHide: true });
    child.on("error", () => resolve(false)).on("exit", (status) => resolve(status === 0));
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  });
}

export default function (pi: ExtensionAPI) {
  let queue = Promise.resolve();
  let exchange: Record<string, unknown> | undefined;
  /** Events that never reached the hook. The next that does declares them as gaps. */
  const lost = new Set<string>();

  /** In order. A handler that returns the promise makes Pi wait for it. */
  function send(name: string, ctx: ExtensionContext, fields: object = {}) {
    const event = {
      hook_event_name: name,
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      arguments: process.argv.slice(2),
      version: VERSION,
      ...fields,
    };
    queue = queue.then(async () => {
      if (await runHook({ ...event, lost: [...lost] }).catch(() => false)) lost.clear();
      else lost.add(name);
    });
    return queue;
  }

  /** A request that is retried, or that asks for a summary, ends with no message. */
  function endExchange(ctx: ExtensionContext, response?: object) {
    if (exchange) void send("before_provider_request", ctx, { exchange: { ...exchange, response } });
    exchange = undefined;
  }

  pi.on("session_start", ({ reason }, ctx) => send("session_start", ctx, { source: reason }));
  pi.on("input", ({ text, images }, ctx) => void send("input", ctx, { prompt: text, images }));
  pi.on("before_provider_request", ({ payload }, ctx) => {
    endExchange(ctx);
    // A copy, since Pi goes on adding to the same messages.
    exchange = { request: JSON.parse(JSON.stringify(payload ?? null)) };
  });
  pi.on("after_provider_response", ({ status, headers }) => {
    const kept = Object.entries(headers).filter(([name]) => !CREDENTIAL_HEADER.test(name));
    if (exchange) Object.assign(exchange, { status, headers: Object.fromEntries(kept) });
  });
  pi.on("message_end", ({ message }, ctx) => {
    if (message.role === "assistant") endExchange(ctx, message);
  });
  pi.on("tool_execution_start", ({ toolCallId, toolName, args }, ctx) =>
    send("tool_execution_start", ctx, { tool_use_id: toolCallId, tool_name: toolName, tool_input: args }),
  );
  pi.on("tool_execution_end", ({ toolCallId, toolName, result, isError }, ctx) => {
    const outcome = { tool_response: result, is_error: isError };
    return send("tool_execution_end", ctx, { tool_use_id: toolCallId, tool_name: toolName, ...outcome });
  });
  pi.on("agent_end", ({ messages }, ctx) => {
    const last = messages.findLast((each) => each.role === "assistant");
    const words = last?.content.map((each) => (each.type === "text" ? each.text : "")).join("");
    void send("agent_end", ctx, { last_assistant_message: words });
  });
  pi.on("session_shutdown", ({ reason }, ctx) => {
    endExchange(ctx);
    return send("session_shutdown", ctx, { reason });
  });
}
