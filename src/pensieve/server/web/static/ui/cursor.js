// Moves the focus through a `VirtualList`. A row takes it with `data-stop`.
import { useLayoutEffect, useRef, useState } from "../vendor/ui.js";
import { useKeys } from "../lib/keys.js";

const lastIds = new Map();

/** The place is a row's id, which is kept under `name` while the user is elsewhere. */
export function useCursor(name, control, ids, isStop = () => true) {
  const [id, setId] = useState(lastIds.get(name) ?? null);
  const state = useRef({ wantsFocus: id !== null, alignment: "center", ids, index: -1, heir: null }).current;
  const index = ids.indexOf(id);
  const elementAt = (at) => control.current?.scrollElement?.querySelector(`[data-index="${at}"] [data-stop]`);

  /** A key must not act on a row that the user cannot see, or has left. */
  function isInHand(at = index) {
    const row = elementAt(at);
    if (!row?.contains(document.activeElement)) return false;
    const [inner, outer] = [row.getBoundingClientRect(), control.current.scrollElement.getBoundingClientRect()];
    return inner.bottom > outer.top && inner.top < outer.bottom;
  }

  // The page still shows the rows as they were.
  if (state.ids !== ids && state.index >= 0) {
    if (index >= 0) state.wantsFocus ||= index !== state.index && isInHand(state.index);
    else state.heir = state.ids.slice(state.index).find(Set.prototype.has, new Set(ids));
  }
  // A list can be empty for a moment while it is built again.
  if (ids.length) Object.assign(state, { ids, index });
  lastIds.set(name, id);

  function focus() {
    if (!ids.length || !control.current || document.querySelector("dialog[open]")) return;
    if (index >= 0) {
      control.current.scrollToIndex(index, { align: state.alignment });
      const take = () => {
        const row = elementAt(index);
        if (row && !row.contains(document.activeElement)) row.focus({ preventScroll: true });
      };
      // A list that has just appeared draws its first rows a moment later.
      if (elementAt(index)) take();
      else requestAnimationFrame(take);
    }
    Object.assign(state, { wantsFocus: false, alignment: "auto" });
  }
  useLayoutEffect(() => void (state.wantsFocus && focus()));

  /** Goes to the first stop from an index on, in a direction, and tells whether there was one. */
  function reach(from, step) {
    let next = from;
    while (next in ids && !isStop(next)) next += step;
    if (!(next in ids)) return false;
    state.wantsFocus = true;
    if (next === index) focus();
    else setId(ids[next]);
    return true;
  }
  const [first, last] = [() => reach(0, 1), () => reach(ids.length - 1, -1)];
  function move(step) {
    const heir = ids.indexOf(state.heir);
    if (index < 0) return heir < 0 ? first() : reach(step > 0 ? heir : heir - 1, step) || first();
    // The first key after the focus was lost finds it again.
    if (!elementAt(index)?.contains(document.activeElement) || !reach(index + step, step)) reach(index, step);
    if (step < 0 && !ids.some((_, at) => at < index && isStop(at))) control.current?.scrollToOffset(0);
  }
  const [down, up] = [() => move(1), () => move(-1)];
  useKeys({ j: down, ArrowDown: down, k: up, ArrowUp: up, Home: first, End: last });
  return { index, setId, first, isInHand: () => isInHand(), goTo: (to) => reach(ids.indexOf(to), 1) || move(1) };
}
