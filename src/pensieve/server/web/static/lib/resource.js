// Loads what a view shows, and loads it again when the daemon says that it has changed.
import { useEffect, useMemo, useState } from "../vendor/ui.js";
import { get, withQuery } from "./api.js";
import { marks } from "./live.js";

const REST = 4;
const SHORTEST_REST_MS = 250;

/** Runs a job whenever asked, never twice at once, and rests longer after a slow one. */
export function paced(job) {
  let isWanted = false;
  let isRunning = false;
  async function run() {
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      const began = performance.now();
      await job();
      const rest = Math.max(SHORTEST_REST_MS, REST * (performance.now() - began));
      await new Promise((resolve) => setTimeout(resolve, Math.min(rest, 5000)));
    }
    isRunning = false;
  }
  return () => {
    isWanted = true;
    if (!isRunning) run();
  };
}

/** `follows` names the marks that outdate the answer. A null route loads nothing. */
export function useResource(route, parameters, follows = []) {
  const address = route && withQuery(route, parameters);
  const [answer, setAnswer] = useState({});
  const loader = useMemo(() => {
    const leaving = new AbortController();
    const settle = (result) => leaving.signal.aborted || setAnswer(result);
    // What is on the screen stays there while the daemon is away.
    const isKept = (old, error) => old.address === address && old.data && error.code === "offline";
    const load = () =>
      get(address, {}, leaving.signal).then(
        (data) => settle({ address, data }),
        (error) => settle((old) => (isKept(old, error) ? old : { address, error })),
      );
    return { leaving, load, ask: paced(load) };
  }, [address]);
  useEffect(() => () => loader.leaving.abort(), [loader]);
  const outdated = ["connection", ...follows].map((name) => marks[name].value);
  useEffect(() => void (address && loader.ask()), [loader, ...outdated]);
  const { data, error } = answer.address === address ? answer : {};
  return { data, error, earlier: answer.data, reload: loader.load };
}
