// Notes a session as it goes, and at each pause hands the notes to a Pi in the background.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { memoryName } from "./address.ts";
import { conclude, deliver } from "./delivery.ts";
import { done, facts, type Note, said } from "./notes.ts";
import type { Settings } from "./settings.ts";
import * as spool from "./spool.ts";

export const WRITER_VARIABLE = "PENSIEVE_JOURNAL_PART";

const MOST_TRIES = 3;
const MOST_WRITERS = 2;
const RETRY_MS = 60_000;
const BARE = "--no-session --no-tools --no-mcp --no-skills --no-context-files --no-prompt-templates".split(" ");

/** `self` is the extension's main file. */
export function keepJournal(pi: ExtensionAPI, settings: Settings, self: string) {
  let open: string | undefined;
  let idle: NodeJS.Timeout | undefined;
  let sweeps: NodeJS.Timeout | undefined;
  let isDelivering = false;

  function note(ctx: ExtensionContext, notes: Note[]) {
    if (!notes.length || !isJournaled(ctx) || !settings.value("journal.enabled")) return;
    quietly(() => {
      if (!open || !spool.isHeld(open)) {
        const origin = { session: { id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd }, memory: memoryName() };
        open = Date.now().toString(36) + randomBytes(3).toString("hex");
        spool.add(open, origin);
      }
      spool.add(open, { notes, at: Date.now(), ...writer(ctx) });
    });
  }

  function writer(ctx?: ExtensionContext) {
    const own = ctx?.model && `${ctx.model.provider}/${ctx.model.id}`;
    return { model: settings.value("journal.model") || own, thinking: settings.value("journal.thinking") };
  }

  function close() {
    clearTimeout(idle);
    const id = open;
    open = undefined;
    if (!id || !spool.isHeld(id)) return;
    quietly(() => {
      if (!settings.value("journal.enabled")) return spool.finish(id);
      spool.add(id, writer());
      handOver(id, self);
    });
  }

  /** Takes up what a killed Pi, a failed model or an absent server has left. */
  function sweep() {
    let started = 0;
    for (const { id, pid } of spool.parts()) {
      quietly(() => {
        const age = started < MOST_WRITERS ? spool.orphanedFor(id, pid) : undefined;
        if (age === undefined) return;
        const { memory, tries } = spool.read(id, pid);
        if (memory !== memoryName() || age < tries * RETRY_MS || !spool.pass(id, pid, process.pid)) return;
        started++;
        handOver(id, self);
      });
    }
    if (isDelivering) return;
    isDelivering = true;
    deliver()
      .catch(() => {})
      .then(() => (isDelivering = false));
  }

  pi.on("session_start", (_event, ctx) => {
    if (!isJournaled(ctx)) return;
    quietly(sweep);
    sweeps = setInterval(() => quietly(sweep), RETRY_MS).unref();
  });
  pi.on("message_end", (event, ctx) => note(ctx, said(event)));
  pi.on("tool_result", (event, ctx) => note(ctx, done(event, ctx.cwd)));
  pi.on("agent_start", () => clearTimeout(idle));
  pi.on("agent_settled", () => {
    clearTimeout(idle);
    idle = setTimeout(close, settings.value("journal.idleMinutes") * 60_000).unref();
  });
  pi.on("session_before_compact", close);
  pi.on("session_shutdown", () => {
    clearInterval(sweeps);
    close();
  });
}

/** Not print mode, a session that is not saved, or one that an agent started. */
function isJournaled(ctx: ExtensionContext) {
  const isSubagent = Object.keys(process.env).some((name) => /^PI_(SESSION_ID|SUBAGENT_(CHILD|DEPTH))$/.test(name));
  return ctx.hasUI && !isSubagent && Boolean(ctx.sessionManager.getSessionFile());
}

function handOver(id: string, self: string) {
  const part = spool.read(id);
  if (part.notes.every(({ kind }) => kind === "User")) return spool.finish(id);
  if (part.tries >= MOST_TRIES) return conclude(id, part, facts(part.notes));
  spool.add(id, { tries: part.tries + 1 });
  const model = [...(part.model ? ["--model", part.model] : []), "--thinking", part.thinking];
  const task = ["--system-prompt", "You keep a programmer's work journal.", "--print", "journal"];
  // Other extensions stay on, since one of them may provide the model.
  const child = spawn(process.execPath, [...script(), ...BARE, "--extension", self, ...model, ...task], {
    cwd: spool.folder(),
    env: { ...process.env, [WRITER_VARIABLE]: id, PI_CODING_AGENT_DIR: getAgentDir() },
    detached: true,
    stdio: "ignore",
    windowsHide: true,
  });
  child.on("error", () => {}).unref();
  if (child.pid) spool.pass(id, process.pid, child.pid);
}

/** Pi is a script for Node or Bun, or else a program of its own. */
function script(): string[] {
  const isRuntime = /^(node|nodejs|bun)[\d.-]*(\.exe)?$/i.test(basename(process.execPath));
  return isRuntime && existsSync(process.argv[1]) ? [process.argv[1]] : [];
}

/** The journal never gets in a session's way. What failed stays in the spool. */
function quietly(work: () => void) {
  try {
    work();
  } catch {}
}
