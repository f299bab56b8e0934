// What is on its way to the journal, on disk, so that no exit, crash or outage loses it.
//
// ID.PID.notes is a part of a session, held by that process: first the Pi that adds to it, then the one that
// summarises it. Whoever renames it has it. ID.entry is its summary, until the server has that.

import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { Entry } from "./entries.ts";
import { isMissing, readJson, writeJson } from "./files.ts";
import type { Note } from "./notes.ts";

export interface Origin {
  session: { id: string; cwd: string };
  /** See `memoryName`. Nothing goes to another server than the one that the session had. */
  memory: string;
}

export interface Part extends Origin {
  model?: string;
  thinking: string;
  /** When its last note was made. */
  at: number;
  notes: Note[];
  tries: number;
}

/** No part stays open or in work for so long, so its process's id must have gone to another program. */
const ABANDONED_MS = 6 * 3600_000;

export const folder = () => join(getAgentDir(), "pensieve-journal");

const notesFile = (id: string, pid: number) => join(folder(), `${id}.${pid}.notes`);
const entryFile = (id: string) => join(folder(), `${id}.entry`);
const names = () => (existsSync(folder()) ? readdirSync(folder()).sort() : []);

export const isHeld = (id: string) => existsSync(notesFile(id, process.pid));

/** A line's fields replace those of earlier lines, and its notes follow theirs. */
export function add(id: string, line: Partial<Part>) {
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  appendFileSync(notesFile(id, process.pid), `\n${JSON.stringify(line)}`, { mode: 0o600 });
}

export function read(id: string, pid = process.pid): Part {
  const [part, notes] = [{ tries: 0 }, [] as Note[]];
  for (const line of readFileSync(notesFile(id, pid), "utf8").split("\n")) {
    try {
      const fields = JSON.parse(line);
      Object.assign(part, fields);
      notes.push(...(fields.notes ?? []));
    } catch {
      // A kill or a full disk tore this line.
    }
  }
  return { ...part, notes } as Part;
}

/** Tells whether it was still that process's to pass on. */
export function pass(id: string, from: number, to: number): boolean {
  try {
    renameSync(notesFile(id, from), notesFile(id, to));
    return true;
  } catch (error) {
    if (isMissing(error)) return false;
    throw error;
  }
}

export function parts(): { id: string; pid: number }[] {
  const found = names().map((name) => /^([\w-]+)\.(\d+)\.notes$/.exec(name));
  return found.flatMap((each) => (each ? [{ id: each[1], pid: Number(each[2]) }] : []));
}

/** How long a part has lain with nobody holding it, or undefined if somebody does. */
export function orphanedFor(id: string, pid: number): number | undefined {
  const age = Date.now() - statSync(notesFile(id, pid)).mtimeMs;
  try {
    process.kill(pid, 0);
    return age > ABANDONED_MS ? age : undefined;
  } catch {
    return Math.max(age, 0);
  }
}

/** Ends a part that this process holds, with the entry that it gave, if any. */
export function finish(id: string, entry?: Entry & Origin) {
  if (entry) writeJson(entryFile(id), entry, 0o600);
  rmSync(notesFile(id, process.pid), { force: true });
}

export const entries = () => names().flatMap((name) => /^([\w-]+)\.entry$/.exec(name)?.[1] ?? []);

export const readEntry = (id: string) => readJson(entryFile(id)) as unknown as Entry & Origin;

export const dropEntry = (id: string) => rmSync(entryFile(id), { force: true });
