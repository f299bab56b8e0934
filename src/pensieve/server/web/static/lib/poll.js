// What another person or replica changes sends no event, so a view that shows it asks again.
import { useEffect } from "../vendor/ui.js";

/** Calls `reload` every few seconds while the page is visible, and when it comes back into view. */
export function usePoll(reload, seconds = 5) {
  useEffect(() => {
    let isWaiting = false;
    async function ask() {
      if (document.hidden || isWaiting) return;
      isWaiting = true;
      await Promise.allSettled([reload()]);
      isWaiting = false;
    }
    const timer = setInterval(ask, seconds * 1000);
    document.addEventListener("visibilitychange", ask);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", ask);
    };
  }, [reload, seconds]);
}
