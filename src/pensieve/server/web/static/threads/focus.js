// Which thread is in hand, and where the focus goes when a dialog has changed the list.
import { useEffect, useMemo, useRef } from "../vendor/ui.js";
import { parameter, setParameters } from "../lib/router.js";
import { useCursor } from "../ui/list.js";
import { statesSet } from "./actions.js";

export function useThreadCursor(list, lines) {
  const keys = useMemo(() => lines.map((line) => line.key), [lines]);
  const cursor = useCursor("threads", list, keys, (index) => lines[index].kind !== "section");
  const state = useRef({ index: -1, key: null, statesSet: statesSet.value }).current;
  const isCovered = ["thread", "set"].some(parameter);
  const hasNewState = state.statesSet !== statesSet.value;
  // A thread whose state is set leaves for another section, and the user goes on with the next.
  if (!isCovered && !hasNewState) state.index = cursor.index;

  useEffect(() => {
    if (isCovered || !(state.key || hasNewState)) return;
    cursor.settle(keys.includes(state.key) ? keys.indexOf(state.key) : state.index);
    Object.assign(state, { key: null, statesSet: statesSet.value });
  });

  /** Shows the details of the thread before or after this one. */
  function stepFrom(row, step) {
    const threads = lines.filter((line) => line.row);
    const next = threads[threads.findIndex((line) => line.row === row) + step];
    if (next) setParameters({ thread: (state.key = next.key) });
  }
  const hold = () => (state.key = cursor.isInHand() ? keys[cursor.index] : null);
  return { ...cursor, stepFrom, hold };
}
