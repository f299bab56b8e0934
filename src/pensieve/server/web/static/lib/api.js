// Calls to the daemon, and the key that signs this browser in.
import { signal } from "../vendor/ui.js";

export const key = signal(localStorage.getItem("key"));
addEventListener("storage", () => {
  followSignOuts();
  key.value = localStorage.getItem("key");
});
followSignOuts();

/** Drafts are not for whoever comes next. Each tab has its own, and may have slept through a sign-out. */
function followSignOuts() {
  const latest = localStorage.getItem("signed-out");
  if (!latest || latest === sessionStorage.getItem("signed-out")) return;
  sessionStorage.clear();
  sessionStorage.setItem("signed-out", latest);
}

const OFFLINE =
  document.documentElement.dataset.server === "team"
    ? "The server cannot be reached. Try again shortly."
    : "Pensieve is not running. Start it with `pensieve`.";

export class ApiError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export function keep(value) {
  if (value) localStorage.setItem("key", value);
  else localStorage.removeItem("key");
  key.value = value;
}

export function withQuery(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export async function request(method, route, body, abort, used = key.peek()) {
  const response = await fetch(`/api/v1${route}`, {
    method,
    signal: abort,
    cache: "no-store",
    headers: { Authorization: `Bearer ${used}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch((error) => {
    if (abort?.aborted) throw error;
    throw new ApiError("offline", OFFLINE);
  });
  if (response.ok) return response;
  if (response.status === 401 && used === key.peek()) keep(null);
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(error?.code, error?.message ?? `The request failed (${response.status}).`);
}

export async function send(method, route, body, abort) {
  const response = await request(method, route, body, abort);
  return response.status === 204 ? null : response.json();
}

export const get = (route, parameters, abort) => send("GET", withQuery(route, parameters), undefined, abort);
export const post = (route, body = {}) => send("POST", route, body);

export async function signIn(code) {
  const response = await request("POST", "/sign-in", undefined, undefined, encodeURIComponent(code)).catch((error) => {
    throw error.code === "unauthorized" ? new Error("This link has been used, or has expired.") : error;
  });
  keep((await response.json()).key);
}

/** Unlike a key that has run out, this drops the drafts of every tab. */
export function leave() {
  localStorage.setItem("signed-out", Date.now());
  followSignOuts();
  keep(null);
}

export async function signOut() {
  await post("/sign-out");
  leave();
}
