// This page's copy of the threads. Only those that have changed are fetched again.
import { signal, useEffect } from "../vendor/ui.js";
import { get } from "../lib/api.js";
import { agentName } from "../lib/format.js";
import { marks } from "../lib/live.js";
import { paced } from "../lib/resource.js";
import { folded } from "../lib/words.js";

const LISTS = { steps: [], folders: [], branches: [], pulls: [], tickets: [] };

export const board = signal({});

function completed(sent) {
  const row = { ...LISTS, ...sent };
  const words = [
    row.title, row.id, row.project, row.branch, row.agent && agentName(row.agent), row.question,
    row.words, ...row.steps.map(([text]) => text), ...row.branches.map((each) => each.name),
    ...row.pulls.map((each) => `#${each.number} ${each.title}`),
    ...row.tickets.map((each) => `${each.key} ${each.title ?? ""} ${each.status}`),
  ];
  const text = folded(words.filter(Boolean).map((each) => each.replace(/\s+/g, " ")).join("\n"));
  const gist = row.words?.split(/\n\s*\n/)[0].replace(/\*\*|`|^#+ /gm, "");
  return { ...row, gist, at: Date.parse(row.time) || 0, text };
}

export async function loadBoard() {
  const before = board.peek().data;
  try {
    const answer = await get("/board", { after: before?.mark });
    // An answer that builds on an older copy than the present one would undo what came between.
    if (board.peek().data !== before) return loadBoard();
    const fresh = new Map(answer.rows.map((row) => [row.id, completed({ ...row, mark: answer.mark })]));
    const byId = new Map(answer.order.map((id) => [id, fresh.get(id) ?? before.byId.get(id)]));
    board.value = { data: { ...answer, byId, rows: [...byId.values()] } };
  } catch (error) {
    if (!before) board.value = { error };
  }
}

/** A session's id stands for its latest thread. */
export function rowOf(id) {
  const { byId, rows = [] } = board.value.data ?? {};
  return byId?.get(id) ?? rows.filter((row) => row.session === id).sort((a, b) => b.at - a.at)[0];
}

const ask = paced(loadBoard);

export function useBoard() {
  useEffect(ask, [marks.threads.value]);
  return { ...board.value, reload: loadBoard };
}
