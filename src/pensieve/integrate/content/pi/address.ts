// Which server holds the memory: the variables, an entry in an mcp.json, or else the personal daemon.

import { homedir } from "node:os";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { locateDaemon } from "./command.ts";
import { type Json, readJson, table } from "./files.ts";

export interface Address {
  /** Without `/mcp`, so that `/api` can follow. */
  base: string;
  headers: Record<string, string>;
  /** The personal daemon, as opposed to a server that the user named. */
  isDaemon?: boolean;
}

const DAEMON = "daemon";

/** A name that stays the same for one memory, whatever its token or the daemon's port. */
export const memoryName = () => configured()?.base ?? DAEMON;

/** Null if the user has switched memory off. Ask anew for each use: a daemon's port may be a stranger's by the next. */
export async function findAddress(): Promise<Address | null> {
  const known = configured();
  if (known) return known;
  const { url, token } = await locateDaemon();
  return url ? { ...address(url, token), isDaemon: true } : null;
}

function configured(): Address | undefined {
  const { PENSIEVE_URL: url, PENSIEVE_TOKEN: token } = process.env;
  if (url && token) return address(url, token);
  for (const file of [join(homedir(), ".config", "mcp", "mcp.json"), join(getAgentDir(), "mcp.json")]) {
    const entry = table(table(readJson(file).mcpServers).pensieve);
    if (typeof entry.url === "string") return ofEntry(entry, file);
  }
}

function ofEntry(entry: Json, file: string): Address {
  const variable = (name: string) => process.env[name] || fail(`${file} needs the variable ${name}`);
  const filled = (value: unknown) => String(value).replace(/\$\{(\w+)\}/g, (_, name) => variable(name));
  const headers = Object.fromEntries(
    Object.entries(table(entry.headers)).map(([name, value]) => [name.toLowerCase(), filled(value)]),
  );
  const token =
    (entry.bearerToken && filled(entry.bearerToken)) ||
    (entry.bearerTokenEnv && variable(String(entry.bearerTokenEnv))) ||
    headers.authorization?.match(/^Bearer (.+)/i)?.[1] ||
    fail(`its entry in ${file} has no token: add "bearerTokenEnv"`);
  return address(filled(entry.url), String(token), headers);
}

function address(url: string, token: string, headers = {}): Address {
  const parsed = URL.parse(url.trim());
  if (!parsed?.protocol.startsWith("http")) fail("its URL must start with https:// or http://");
  // A header's error would repeat the token.
  if (!/^[\x21-\x7e]+$/.test(token.trim())) fail("its token has characters that no token has");
  return {
    base: parsed.origin + parsed.pathname.replace(/(\/mcp)?\/*$/, ""),
    headers: { "x-pensieve-agent": "pi", ...headers, authorization: `Bearer ${token.trim()}` },
  };
}

function fail(problem: string): never {
  throw new Error(problem);
}

/** False once the user has switched the personal daemon's memory off. */
export const isWanted = async () => (await findAddress()) !== null;
