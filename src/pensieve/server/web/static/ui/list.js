// A list of any length, of which only the rows in view exist.
import {
  defaultRangeExtractor, elementScroll, html, observeElementOffset, observeElementRect,
  useLayoutEffect, useRef, useState, Virtualizer,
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

/** Moves the focus through a list with j, k and the arrows. A row takes it with `data-stop`. */
export function useCursor(control, ids, isStop = () => true) {
  const [id, setId] = useState(null);
  const wantsFocus = useRef(false);
  const index = ids.indexOf(id);
  function move(step, from = index) {
    let next = from + step;
    while (next in ids && !isStop(next)) next += step;
    if (!(next in ids)) return step < 0 && control.current?.scrollToOffset(0);
    wantsFocus.current = true;
    control.current.scrollToIndex(next);
    if (next === index) focus(next);
    else setId(ids[next]);
  }
  function focus(at) {
    wantsFocus.current = false;
    const stop = control.current?.scrollElement?.querySelector(`[data-index="${at}"] [data-stop]`);
    stop?.focus({ preventScroll: true });
  }
  useLayoutEffect(() => void (wantsFocus.current && focus(index)));
  const [down, up] = [() => move(1), () => move(-1)];
  const [first, last] = [() => move(1, -1), () => move(-1, ids.length)];
  useKeys({ j: down, ArrowDown: down, k: up, ArrowUp: up, Home: first, End: last });
  return { index, setId, first };
}
