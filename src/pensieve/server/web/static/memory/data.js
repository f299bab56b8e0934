// Where a page is, in the app and in the API, and how it is read and saved.
import { send } from "../lib/api.js";
import { usePoll } from "../lib/poll.js";
import { useResource } from "../lib/resource.js";

export const TYPES = ["topic", "entity", "source", "synthesis", "runbook", "incident", "audit", "journal"];

export const keyOf = (title) => title.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
export const anchorOf = (heading) => `h-${encodeURIComponent(heading.trim().toLowerCase())}`;
export const pageRoute = (title) => `/memory/pages/${encodeURIComponent(title)}`;

export function pageAddress(title, parameters) {
  return `/memory/${encodeURIComponent(title)}${parameters ? `?${new URLSearchParams(parameters)}` : ""}`;
}

export function useLive(route, parameters) {
  const resource = useResource(route, parameters);
  usePoll(route ? resource.reload : () => {});
  return resource;
}

/** A look by a person is not a use by an agent, so it leaves the page's last visit alone. */
export const usePage = (title) => useLive(title && pageRoute(title), { visit: false });

export const savePage = (title, content, summary, base_rev) => send("PUT", pageRoute(title), { content, summary, base_rev });
