// Which of a great many rows are in view. A browser cannot make an element as tall as all of
// them, so past a limit one pixel of scrolling stands for several.
import { useLayoutEffect, useRef, useState } from "../vendor/ui.js";

export const ROW = 32;
const TALLEST = 8_000_000;
const SPARE_ROWS = 8;

export function useViewport(count) {
  const element = useRef();
  const [{ top, height }, setBox] = useState({ top: 0, height: 800 });
  const measure = () => setBox({ top: element.current.scrollTop, height: element.current.clientHeight - ROW });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  const whole = count * ROW;
  const scale = whole > TALLEST ? (whole - height) / (TALLEST - height) : 1;
  const above = Math.min(top * scale, Math.max(0, whole - height));
  return {
    element,
    measure,
    height: Math.min(whole, TALLEST),
    first: Math.max(0, Math.floor(above / ROW) - SPARE_ROWS),
    last: Math.min(count - 1, Math.ceil((above + height) / ROW) + SPARE_ROWS),
    perPage: Math.max(1, Math.floor(height / ROW) - 1),
    topOf: (index) => index * ROW - (scale > 1 ? above - top : 0),
    reveal(index) {
      const now = element.current.scrollTop * scale;
      if (index * ROW < now) element.current.scrollTop = Math.floor((index * ROW) / scale);
      if ((index + 1) * ROW > now + height) element.current.scrollTop = Math.ceil(((index + 1) * ROW - height) / scale);
      measure();
    },
  };
}
