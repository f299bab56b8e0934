// A list of any length, of which only the rows in view exist.
import {
  defaultRangeExtractor,
  elementScroll,
  html,
  observeElementOffset,
  observeElementRect,
  useLayoutEffect,
  useRef,
  useState,
  Virtualizer,
} from "../vendor/ui.js";
import { useKeys } from "../lib/keys.js";

const NEAR_THE_END = 56;

/**
 * `keyOf` must be a new function whenever the rows change. The row `kept` stays in the page, so
 * that the focus survives a scroll. `control.current` is given the virtualizer. A list that
 * `follows` stays at its end as it grows, once the user has scrolled there.
 */
export function VirtualList({ count, keyOf, sizeOf, row, kept = -1, overscan = 3, control, end, follows, ...rest }) {
  const scroller = useRef();
  const [, redraw] = useState(0);
  const options = {
    count,
    overscan,
    getItemKey: keyOf,
    estimateSize: sizeOf,
    getScrollElement: () => scroller.current,
    rangeExtractor: (range) => withIndex(defaultRangeExtractor(range), kept < count ? kept : -1),
    onChange: () => redraw((times) => times + 1),
    anchorTo: follows && control.current?.scrollOffset > 0 ? "end" : "start",
    followOnAppend: follows,
    scrollEndThreshold: NEAR_THE_END,
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
  };
  const [list] = useState(() => new Virtualizer(options));
  list.setOptions(options);
  if (control) control.current = list;
  useLayoutEffect(() => list._didMount(), []);
  useLayoutEffect(() => list._willUpdate());
  return html`<div class="scroller" ref=${scroller} ...${rest}>
    <div class="virtual" style=${{ height: `${list.getTotalSize()}px` }}>
      ${list.getVirtualItems().map(({ key, index, start }) => html`
        <div key=${key} data-index=${index} ref=${list.measureElement} style=${{ top: `${start}px` }}>
          ${row(index)}
        </div>`)}
    </div>
    ${end}
  </div>`;
}

const withIndex = (indexes, index) =>
  index < 0 || indexes.includes(index) ? indexes : [...indexes, index].sort((a, b) => a - b);

const lastIds = new Map();

/**
 * Moves the focus through a list with j, k and the arrows. A row takes it with `data-stop`. The
 * place is kept under `name` while the user is elsewhere.
 */
export function useCursor(name, control, ids, isStop = () => true) {
  const [id, setId] = useState(lastIds.get(name) ?? null);
  const state = useRef({ wantsFocus: id !== null, alignment: "center", lastIndex: -1 }).current;
  const index = ids.indexOf(id);
  lastIds.set(name, id);
  if (index >= 0) state.lastIndex = index;

  const element = () => control.current?.scrollElement?.querySelector(`[data-index="${index}"] [data-stop]`);
  function focus() {
    if (!ids.length || !control.current) return;
    if (index >= 0 && !document.querySelector("dialog[open]")) {
      control.current.scrollToIndex(index, { align: state.alignment });
      const take = () => element()?.focus({ preventScroll: true });
      // A list that has just appeared draws its first rows a moment later.
      if (element()) take();
      else requestAnimationFrame(take);
    }
    Object.assign(state, { wantsFocus: false, alignment: "auto" });
  }
  useLayoutEffect(() => void (state.wantsFocus && focus()));

  // When the row has gone, the one after it has taken its index.
  function move(step, from = index >= 0 ? index : Math.min(state.lastIndex, ids.length) - (step > 0)) {
    let next = Math.max(from, -1) + step;
    while (next in ids && !isStop(next)) next += step;
    if (!(next in ids)) return void (step < 0 && control.current?.scrollToOffset(0));
    state.wantsFocus = true;
    if (next === index) focus();
    else setId(ids[next]);
    return next;
  }
  const [down, up] = [() => move(1), () => move(-1)];
  const [first, last] = [() => move(1, -1), () => move(-1, ids.length)];
  useKeys({ j: down, ArrowDown: down, k: up, ArrowUp: up, Home: first, End: last });

  /** A key must not act on a row that the user cannot see, or has left. */
  function isInHand() {
    const [row, frame] = [element(), control.current?.scrollElement];
    if (!row?.contains(document.activeElement)) return false;
    const [inner, outer] = [row.getBoundingClientRect(), frame.getBoundingClientRect()];
    return inner.bottom > outer.top && inner.top < outer.bottom;
  }
  /** Goes to the first stop from an index on, or else to the last. */
  const settle = (at) => move(1, at - 1) ?? last();
  return { index, setId, first, isInHand, settle };
}

/** Goes back to the top when a filter changes, but not when the list first appears. */
export function useTopOn(control, filters) {
  const isFirst = useRef(true);
  useLayoutEffect(() => {
    if (!isFirst.current) control.current?.scrollToOffset(0);
    isFirst.current = false;
  }, filters);
}
