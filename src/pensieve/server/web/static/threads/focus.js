// Which thread is in hand, and where the focus goes when a dialog has changed the list.
import { useEffect, useMemo, useRef } from "../vendor/ui.js";
import { parameter, setParameters } from "../lib/router.js";
import { useCursor } from "../ui/cursor.js";
import { lastChange } from "./actions.js";

function neighboursOf(lines, id) {
  const threads = lines.filter((line) => line.row).map((line) => line.key);
  const at = threads.indexOf(id);
  return at < 0 ? { id } : { id, before: threads[at - 1], after: threads[at + 1] };
}

export function useThreadCursor(list, lines) {
  const keys = useMemo(() => lines.map((line) => line.key), [lines]);
  const cursor = useCursor("threads", list, keys, (index) => lines[index].kind !== "section");
  const state = useRef({ around: {}, next: null, change: lastChange.value }).current;

  // Noted as a dialog opens: a new state takes the thread elsewhere, and the user goes on from here.
  const subject = parameter("set") ?? parameter("thread");
  if (subject && subject !== state.around.id) state.around = neighboursOf(lines, subject);

  const change = lastChange.value;
  if (state.change !== change) {
    const { before, after } = state.around;
    Object.assign(state, { change, next: change.isUndone ? change.id : (after ?? before ?? change.id) });
  }
  useEffect(() => {
    if (subject) return;
    if (state.next) cursor.goTo(state.next);
    Object.assign(state, { next: null, around: {} });
  }, [subject, state.next]);

  /** Shows the details of the thread before or after this one. */
  function step(direction) {
    const id = state.around[direction];
    if (!id) return;
    cursor.setId((state.next = id));
    setParameters({ thread: id });
  }
  const hold = () => (state.next = cursor.isInHand() ? keys[cursor.index] : null);
  return { ...cursor, step, hold };
}
