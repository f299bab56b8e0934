// Numbers, sizes, times and paths as people read them.
import { signal } from "../vendor/ui.js";
import { about } from "./live.js";

const numbers = new Intl.NumberFormat("en");
const days = dates({ month: "short", day: "numeric" });
const years = dates({ month: "short", year: "numeric" });
const moments = dates({ dateStyle: "medium", timeStyle: "short" });

/** A formatter is slow to make, and most pages need only one of them. */
function dates(options) {
  let format;
  return (time) => (format ??= new Intl.DateTimeFormat(undefined, options)).format(new Date(time));
}

export const DAY_MS = 86_400_000;
export const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 30_000);

export const number = (value) => numbers.format(value);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const moment = moments;
export const spaced = (name) => name.replaceAll("_", " ");
export const baseName = (path) => path.split(/[/\\]/).at(-1);
export const agentName = (id) => about.value?.agents?.[id] ?? id;

export function sized(bytes) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  const value = bytes / 1000 ** step;
  return `${value.toFixed(step && value < 10 ? 1 : 0)} ${["B", "KB", "MB", "GB"][step]}`;
}

export function ago(time) {
  const minutes = Math.floor((now.value - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m ago`;
  if (minutes < 1440) return `${Math.floor(minutes / 60)}h ago`;
  if (minutes < 1440 * 30) return `${Math.floor(minutes / 1440)}d ago`;
  return (minutes < 1440 * 300 ? days : years)(time);
}

export function within(path, folder) {
  const isInside = folder && path.startsWith(folder) && /[/\\]/.test(path[folder.length] ?? "/");
  return isInside ? path.slice(folder.length + 1) : null;
}

export function homePath(path) {
  const inner = within(path, about.value?.home);
  return inner === null ? path : `~${inner && "/"}${inner}`;
}
