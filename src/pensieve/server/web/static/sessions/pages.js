// Fetches a session's turns a page at a time, as they come into view.
import { useEffect, useMemo, useState } from "../vendor/ui.js";
import { get } from "../lib/api.js";
import { marks } from "../lib/live.js";

const PAGE = 20;
const MOST_PAGES = 40;
/** Dragging the scroll bar passes many pages that nobody will read. */
const SETTLE_MS = 30;

async function fetchPage(id, page) {
  const turns = new Map();
  const end = (page + 1) * PAGE;
  // The daemon cuts an answer short when its turns are very large.
  for (let start = page * PAGE + 1; start && start <= end; ) {
    const answer = await get(`/sessions/${encodeURIComponent(id)}/turns`, { start, limit: end - start + 1, scope: "all" });
    for (const turn of answer.turns) turns.set(turn.turn, turn);
    start = answer.next;
  }
  return turns;
}

/** Returns a function from a turn's number to `{turn}`, `{error}` or, while it loads, `{}`. */
export function useTurns(session) {
  const [, redraw] = useState(0);
  const store = useMemo(() => ({ pages: new Map(), wanted: new Set(), timer: null }), [session.id]);
  const lastPage = Math.floor((session.turns - 1) / PAGE);
  useEffect(() => () => clearTimeout(store.timer), [store]);

  async function load(page, version) {
    const entry = { ...store.pages.get(page), version, isOpenEnded: page >= lastPage };
    store.pages.delete(page);
    store.pages.set(page, entry);
    if (store.pages.size > MOST_PAGES) store.pages.delete(store.pages.keys().next().value);
    await fetchPage(session.id, page).then(
      (turns) => Object.assign(entry, { turns, error: null }),
      (error) => Object.assign(entry, { error }),
    );
    redraw((times) => times + 1);
  }

  const version = `${session.turns} ${session.updated} ${marks.sessions.value} ${marks.connection.value}`;
  return (number) => {
    const page = Math.floor((number - 1) / PAGE);
    const entry = store.pages.get(page);
    // Only the page that a session ends on can grow.
    if (!entry || (entry.version !== version && (entry.isOpenEnded || entry.error))) {
      store.wanted.add(page);
      store.timer ??= setTimeout(() => {
        for (const each of [...store.wanted].slice(-4)) load(each, version);
        store.wanted.clear();
        store.timer = null;
      }, store.pages.size ? SETTLE_MS : 0);
    }
    const turn = entry?.turns?.get(number) ?? (entry?.turns && entry.version === version && !entry.isOpenEnded ? { turn: number, events: [] } : null);
    return turn ? { turn } : { error: entry?.error };
  };
}
