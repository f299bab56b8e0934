import { useLayoutEffect, useState } from "../vendor/ui.js";

export function useSize(element) {
  const [size, setSize] = useState([0, 0]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setSize([contentRect.width, contentRect.height]));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return size;
}
