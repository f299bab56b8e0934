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

/** Goes back to the top when a filter changes, but not when the list first appears. */
export function useTopOn(control, filters) {
  const isFirst = useRef(true);
  useLayoutEffect(() => {
    if (!isFirst.current) control.current?.scrollToOffset(0);
    isFirst.current = false;
  }, filters);
}
