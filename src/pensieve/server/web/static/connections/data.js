// The list of connections, kept current, and the words for their states.
import { useEffect } from "../vendor/ui.js";
import { useResource } from "../lib/resource.js";

const BUSY_MS = 700;
const IDLE_MS = 4000;

const TROUBLES = {
  sign_in: "Needs sign-in",
  rate_limited: "Rate limited",
  unreachable: "Unreachable",
  hung: "Not answering",
  died: "Stopped",
  flooded: "Sent too much",
};
const STATES = {
  ok: ["good", "Connected"],
  collecting: ["accent", "Collecting"],
  waiting: ["dim", "Not collected yet"],
  needs_plan: ["warn", "Needs a plan"],
};

export const routeOf = (name, action) => `/connections/${encodeURIComponent(name)}${action ? `/${action}` : ""}`;

/** The daemon watches no agent's config, so the page asks again. */
export function useConnections() {
  const listing = useResource("/connections", {}, ["settings"]);
  const isBusy = listing.data?.connections.some((each) => each.state === "collecting");
  useEffect(() => {
    const timer = setInterval(() => document.hidden || listing.reload(), isBusy ? BUSY_MS : IDLE_MS);
    return () => clearInterval(timer);
  }, [isBusy]);
  return listing;
}

/** A tone and a word, or nothing for one that is simply off. */
export function stateOf({ state, trouble, problem, usable, can_sign_in: canSignIn }) {
  if (problem) return ["warn", usable ? "Changed" : "Cannot be used"];
  if (state !== "failed") return STATES[state] ?? [];
  if (trouble === "sign_in") return ["warn", canSignIn ? TROUBLES.sign_in : "Credentials refused"];
  return ["bad", TROUBLES[trouble] ?? "Failed"];
}
