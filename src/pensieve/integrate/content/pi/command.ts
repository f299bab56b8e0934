// The `pensieve` command of this machine. It can see the daemon's lock, and knows what a secret looks like.

import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readJson } from "./files.ts";

const SECONDS = 60;

function run<Answer>(words: string[], input = ""): Promise<Answer> {
  const installed = readJson(join(import.meta.dirname, "command.json")).command as string[] | undefined;
  const [program, ...options] = installed ?? ["pensieve"];
  return new Promise((resolve, reject) => {
    const how = { timeout: SECONDS * 1000, cwd: tmpdir(), windowsHide: true, maxBuffer: 1 << 24 };
    const child = execFile(program, [...options, "pi", ...words], how, (error, output, errors) => {
      if (error) reject(new Error(errors.trim().split("\n").at(-1) || error.message));
      else resolve(output);
    });
    child.stdin?.on("error", () => {}).end(input);
  }).then((output) => JSON.parse(output as string));
}

/** The daemon that holds its data folder at this moment. It has no `url` if memory was switched off. */
export const locateDaemon = () => run<{ url: string | null; token: string }>(["locate"]);

/** The text without its secrets, or null if the session is private or has been forgotten. */
export async function masked(text: string, session: { id: string; cwd: string }) {
  return (await run<{ text: string | null }>(["mask", `--session=${session.id}`, `--cwd=${session.cwd}`], text)).text;
}
