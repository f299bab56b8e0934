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
    const answer = await get(`/sessions/${encodeURIComponent(id)}/turns`, {
      start,
      limit: end - start + 1,
      scope: "all",
    });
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

  // One request for a page at a time, into one entry, or a slow answer would never be shown.
  async function load(page, version) {
    const entry = store.pages.get(page) ?? {};
    Object.assign(entry, { version, isLoading: true });
    store.pages.delete(page);
    store.pages.set(page, entry);
    if (store.pages.size > MOST_PAGES) store.pages.delete(store.pages.keys().next().value);
    await fetchPage(session.id, page).then(
      (turns) => Object.assign(entry, { turns, error: null, isWhole: page < lastPage }),
      (error) => Object.assign(entry, { error }),
    );
    entry.isLoading = false;
    redraw((times) => times + 1);
  }

  function loadWanted(version) {
    for (const page of [...store.wanted].slice(-4)) load(page, version);
    store.wanted.clear();
    store.timer = null;
  }

  const version = `${session.turns} ${marks.sessions.value}`;
  return (number) => {
    const page = Math.floor((number - 1) / PAGE);
    const entry = store.pages.get(page);
    // Only the page that a session ends on can grow.
    if (!entry || !(entry.isLoading || entry.isWhole || entry.version === version)) {
      store.wanted.delete(page);
      store.wanted.add(page);
      store.timer ??= setTimeout(() => loadWanted(version), store.pages.size ? SETTLE_MS : 0);
    }
    const turn = entry?.turns?.get(number) ?? (entry?.isWhole && { turn: number, events: [] });
    return turn ? { turn } : { error: entry?.error };
  };
}
