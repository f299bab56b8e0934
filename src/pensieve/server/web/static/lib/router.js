// The address is the state: the path names the view, and the query its filters and dialogs.
import { signal, useEffect, useRef, useState } from "../vendor/ui.js";

const TYPING_MS = 250;

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

const here = () => ({
  path: location.pathname.split("/").filter(Boolean).map(decoded),
  query: new URLSearchParams(location.search),
  hash: location.hash.slice(1),
});

export const place = signal(here());

/**
 * A closed dialog leaves an entry that repeats the one before it. `history.back()` would remove it
 * only some time later, in a race with the next key, so it is reused or stepped over.
 */
let repeated = null;

addEventListener("popstate", () => {
  if (repeated === location.href && history.state?.from) history.back();
  repeated = null;
  place.value = here();
});

export function go(address, { replace = false } = {}) {
  if (replace || repeated === location.href) history.replaceState(history.state, "", address);
  else history.pushState({ from: location.href }, "", address);
  repeated = history.state?.from === location.href ? location.href : null;
  place.value = here();
}

/** This view's address with some parameters changed. Null removes one. */
export function addressWith(changes) {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value == null) address.searchParams.delete(name);
    else address.searchParams.set(name, value);
  }
  return address.pathname + address.search.replaceAll("%2C", ",") + address.hash;
}

export const parameter = (name) => place.value.query.get(name);
export const setParameters = (changes) => go(addressWith(changes), { replace: true });
export const openOverlay = (name, value = "") => go(addressWith({ [name]: value }));

export const closeOverlay = (name) => setParameters({ [name]: null });

/** A parameter that is typed. The address follows a little later, as browsers limit its changes. */
export function useTypedParameter(name, { empty = null } = {}) {
  const inAddress = parameter(name) ?? "";
  const [text, setText] = useState(inAddress);
  const timer = useRef(null);
  useEffect(() => void (timer.current === null && setText(inAddress)), [inAddress]);
  useEffect(() => () => clearTimeout(timer.current), []);
  function type(value, { atOnce = false } = {}) {
    const path = location.pathname;
    const write = () => {
      timer.current = null;
      const isThere = empty === null || new URLSearchParams(location.search).has(name);
      if (path === location.pathname && isThere) setParameters({ [name]: value || empty });
    };
    setText(value);
    clearTimeout(timer.current);
    if (atOnce) write();
    else timer.current = setTimeout(write, TYPING_MS);
  }
  return [text, type];
}

const left = new Map();

/** Notes a list's filters, so that `addressOf` leads back to the list as it was left. */
export function useRemembered(...names) {
  const kept = [...place.value.query].filter(([name]) => names.includes(name));
  left.set(`/${place.value.path.join("/")}`, new URLSearchParams(kept).toString());
}

export const addressOf = (path) => (left.get(path) ? `${path}?${left.get(path)}` : path);

export const sessionAddress = (id, turn, words) =>
  `/sessions/${encodeURIComponent(id)}` +
  (words?.length ? `?${new URLSearchParams(words.map((word) => ["mark", word]))}` : "") +
  (turn ? `#turn-${turn}` : "");

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
  if (event.defaultPrevented || !isPlain || !link?.getAttribute("href").startsWith("/")) return;
  if (link.target) return;
  event.preventDefault();
  // A link to another turn of the same page is not a place to go back to.
  go(link.getAttribute("href"), { replace: Boolean(link.hash) && link.pathname === location.pathname });
});
