// Takes finished entries to the server. Any number of processes may do so at once.

import { setTimeout as sleep } from "node:timers/promises";
import { findAddress, memoryName } from "./address.ts";
import { masked } from "./command.ts";
import { bodyOf, type Entry, headingOf, holds, pageTitle, saysNothing, withEntry } from "./entries.ts";
import { readPage, writePage } from "./server.ts";
import * as spool from "./spool.ts";

const CONFLICT_MS = 15_000;

/** Ends a part with what was written about it. */
export function conclude(id: string, { session, memory, at }: spool.Part, body: string) {
  if (saysNothing(body)) return spool.finish(id);
  const when = new Date(at);
  const source = `Source: pi session ${encodeURIComponent(session.id)}, part ${id}`;
  const heading = headingOf(when, session.cwd, session.id);
  spool.finish(id, { session, memory, page: pageTitle(when), heading, body, source });
}

/** What cannot be delivered stays, for the next call. */
export async function deliver() {
  for (const id of spool.entries()) {
    try {
      const entry = spool.readEntry(id);
      if (entry.memory !== memoryName()) continue;
      const body = await masked(entry.body, entry.session);
      if (body === null || (await append({ ...entry, body: bodyOf(body) }))) spool.dropEntry(id);
    } catch {
      // One page that is refused must not hold up the others.
    }
  }
}

/** Tells whether the entry needs no further try. */
async function append(entry: Entry): Promise<boolean> {
  const until = Date.now() + CONFLICT_MS;
  for (let tries = 0; Date.now() < until; tries++) {
    const address = await findAddress();
    if (!address) return true;
    const { content, rev } = await readPage(address, entry.page);
    // An earlier try may have been stored, and only its answer lost.
    if (holds(content, entry)) return true;
    const page = { content: withEntry(content, entry), rev };
    if (await writePage(address, entry.page, page, "Add a journal entry")) return true;
    await sleep(Math.random() * Math.min(100 * 2 ** tries, 2000));
  }
  return false;
}
