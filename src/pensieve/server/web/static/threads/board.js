// This page's copy of the threads. Only those that have changed are fetched again.
import { signal, useEffect } from "../vendor/ui.js";
import { get } from "../lib/api.js";
import { marks, pulse } from "../lib/live.js";
import { paced } from "../lib/resource.js";

const LISTS = { steps: [], folders: [], branches: [], pulls: [], tickets: [] };

export const board = signal({});

/** `mark` says when the row last changed. */
const completed = (row, mark) => ({ ...LISTS, ...row, mark, at: Date.parse(row.time) || 0 });

export async function loadBoard() {
  const before = board.peek().data;
  try {
    const answer = await get("/board", { after: before?.mark });
    // An answer that builds on an older copy than the present one would undo what came between.
    if (board.peek().data !== before) return loadBoard();
    const fresh = new Map(answer.rows.map((row) => [row.id, completed(row, answer.mark)]));
    const byId = new Map(answer.order.map((id) => [id, fresh.get(id) ?? before.byId.get(id)]));
    board.value = { data: { ...answer, byId, rows: [...byId.values()] } };
  } catch (error) {
    // While the daemon is away a banner says so, and what was last known stays in view.
    if (!before || error.code !== "offline") board.value = { error };
  }
}

/** A session's id stands for its latest thread. */
export function rowOf(id) {
  const { byId, rows = [] } = board.value.data ?? {};
  return byId?.get(id) ?? rows.filter((row) => row.session === id).sort((a, b) => b.at - a.at)[0];
}

export const askForBoard = paced(loadBoard);

export function useBoard() {
  const mark = marks.threads.value;
  useEffect(() => void (board.peek().data?.mark !== pulse.peek()?.threads && askForBoard()), [mark]);
  return { ...board.value, reload: loadBoard };
}

export const titleOf = (id) => rowOf(id)?.title ?? id.replace(/^b:/, "");
