import { mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export type Json = Record<string, unknown>;

export const table = (value: unknown): Json =>
  value && typeof value === "object" && !Array.isArray(value) ? (value as Json) : {};

export const isMissing = (error: unknown) => (error as NodeJS.ErrnoException).code === "ENOENT";

export const reason = (error: unknown): string => {
  const { cause, message, name } = error as Error;
  if (name === "TimeoutError") return "it did not answer in time";
  return cause instanceof Error ? reason(cause) : String(message || error).replace(/\.$/, "");
};

/** A file that is missing or blank is an empty object. One that is damaged throws. */
export function readJson(path: string): Json {
  try {
    // Trimming also takes the byte order mark that Windows editors write.
    return table(JSON.parse(readFileSync(path, "utf8").trim() || "{}"));
  } catch (error) {
    if (isMissing(error)) return {};
    // The parser's own message quotes the file, which may hold a token.
    throw new Error(`${path} ${error instanceof SyntaxError ? "is not valid JSON" : "cannot be read"}`);
  }
}

/** Replaces a file in one step. A link to it stays a link. */
export function writeJson(path: string, value: unknown, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  let target = path;
  try {
    target = realpathSync(path);
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
  const draft = `${target}.${process.pid}.tmp`;
  writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode, flush: true });
  renameSync(draft, target);
}
