// The daemon's pulse, and the two records that every view needs.
import { batch, computed, effect, signal } from "../vendor/ui.js";
import { get, key, request, send } from "./api.js";

const SILENCE_MS = 12_000;
const RETRY_MS = 1000;

/** A team's server has no pulse and no settings. */
export const isTeam = document.documentElement.dataset.server === "team";

export const pulse = signal(null);
export const isOffline = signal(false);
export const about = signal(null);
export const settings = signal(null);

const connections = signal(0);
const isVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (isVisible.value = !document.hidden));

/** Each differs when its subject has changed, and after the connection was lost. */
export const marks = Object.fromEntries(
  ["threads", "sessions", "sources", "settings", "work"].map((name) => [
    name,
    computed(() => `${connections.value}:${pulse.value?.[name]}`),
  ]),
);
marks.connection = connections;
marks.map = computed(() => `${connections.value}:${pulse.value?.map.mark}`);
marks.meaning = computed(() => `${pulse.value?.meaning.state}:${pulse.value?.meaning.serving}`);

export const isDeveloper = computed(() => settings.value?.mode === "developer");
export const isMeaningOn = computed(
  () => settings.value?.search_by_meaning === "on" || (settings.value?.search_by_meaning === "auto" && isDeveloper.value),
);

export async function loadBasics() {
  const [facts, chosen] = await Promise.all([get("/about"), isTeam ? { appearance: "system" } : get("/settings")]);
  batch(() => {
    about.value = facts;
    settings.value = chosen;
  });
}

export async function changeSettings(changes) {
  settings.value = await send("PATCH", "/settings", changes);
}

function take(next) {
  const last = pulse.peek();
  if (last && last.build !== next.build) return location.reload();
  const isBack = isOffline.peek();
  if (isBack || last?.settings !== next.settings) loadBasics().catch(() => {});
  batch(() => {
    if (isBack) connections.value++;
    isOffline.value = false;
    if (JSON.stringify(last) !== JSON.stringify(next)) pulse.value = next;
  });
}

// EventSource cannot send a key, so the stream is read by hand.
async function listen(leaving) {
  const silent = new AbortController();
  let timer = setTimeout(() => silent.abort(), SILENCE_MS);
  const leave = () => silent.abort();
  leaving.addEventListener("abort", leave);
  try {
    const response = await request("GET", "/events", undefined, silent.signal);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      clearTimeout(timer);
      timer = setTimeout(() => silent.abort(), SILENCE_MS);
      const events = (rest + chunk.value).split("\n\n");
      rest = events.pop();
      if (events.length) take(JSON.parse(events.at(-1).slice("data: ".length)));
    }
  } finally {
    leaving.removeEventListener("abort", leave);
    clearTimeout(timer);
  }
}

async function follow(leaving) {
  while (!leaving.aborted) {
    if (isTeam && (await loadBasics().then(() => true, () => false))) return void (isOffline.value = false);
    if (!isTeam) await listen(leaving).catch(() => {});
    if (leaving.aborted) return;
    isOffline.value = true;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

export function stayCurrent() {
  // A browser allows six connections to one address, so hidden tabs give theirs up.
  effect(() => {
    if (!key.value || !isVisible.value) return;
    const leaving = new AbortController();
    queueMicrotask(() => follow(leaving.signal));
    return () => leaving.abort();
  });
}
