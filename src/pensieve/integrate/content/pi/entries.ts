// The form of a journal page, and of an entry on it.

import { basename } from "node:path";
import { lines, oneLine } from "./quoting.ts";

export interface Entry {
  page: string;
  heading: string;
  body: string;
  /** Its last line, by which it is written once and found again by `pensieve forget`. */
  source: string;
}

const SECTIONS = ["Context", "Decisions", "Lessons", "Follow-ups"];
const SECTION = /^(?:#{1,6} *|\*\*)(context|decisions|lessons|follow[- ]?ups):?(?:\*\*)?:?$/i;
const STRUCTURE = /^([\s>*+\-\d.)]*)(#{1,6}(?:\s|$)|```|~~~|<)/;
const MOST_BODY_CHARS = 3000;

const two = (number: number) => String(number).padStart(2, "0");

export const pageTitle = (day: Date) => `Journal ${day.getFullYear()}-${two(day.getMonth() + 1)}-${two(day.getDate())}`;

export const projectOf = (cwd: string) => oneLine(basename(cwd).replace(/[[\]<>#`\\]/g, " "), 60) || "root";

export const headingOf = (at: Date, cwd: string, session: string) =>
  `${two(at.getHours())}:${two(at.getMinutes())} ${projectOf(cwd)} (${oneLine(session.slice(0, 8), 8)})`;

export const saysNothing = (reply: string) => /^[^\p{L}\p{N}_]*(NONE[^\p{L}\p{N}_]*)?$/iu.test(reply);

/** Text that can open no section but the entry's own four, and cannot swallow the entries after it. */
export function bodyOf(reply: string): string {
  const cut = reply.length > MOST_BODY_CHARS ? `${reply.slice(0, MOST_BODY_CHARS - 1)}…` : reply;
  const kept = lines(cut).map((raw) => {
    const line = raw.replace(/[\x00-\x08\x0e-\x1f\x7f-\x9f]/g, " ").trimEnd();
    const named = SECTION.exec(line.trim())?.[1].toLowerCase();
    if (named) return `### ${SECTIONS.find((each) => each[0].toLowerCase() === named[0])}`;
    // A row of these would make a heading of the line above.
    if (/^[\s>]*(=+|-+)$/.test(line)) return "";
    return line.replace(STRUCTURE, "$1\\$2").replace(/^(\s*Source):/, "$1\\:");
  });
  return kept
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

export function withEntry(content: string, { page, heading, body, source }: Entry): string {
  const before = content.trimEnd() || `---\ntype: journal\ntags: [journal]\n---\n# ${page}`;
  return `${before}\n\n## ${heading}\n\n${body}\n\n${source}\n`;
}

export const holds = (content: string, entry: Entry) => lines(content).some((line) => line.trim() === entry.source);

/** A page's entries, in its own order, without their sources. */
export function entriesOf(content: string): { heading: string; body: string }[] {
  return `\n${lines(content).join("\n")}`
    .split("\n## ")
    .slice(1)
    .map((text) => {
      const [heading, ...rest] = text.split("\n");
      const body = rest.filter((line) => line.trim() && !/^Source: \S+ session /.test(line));
      return { heading: heading.trim(), body: body.join("\n") };
    });
}
