// What the user has chosen so far in setup, and what starting with that sends.
import { post } from "../lib/api.js";
import { draftSignal } from "../lib/draft.js";
import { changeSettings, loadBasics, settings } from "../lib/live.js";

const DISCOVERY = "repos/discover";
const made = draftSignal("setup");

/** Until a choice is made, it stands as the settings have it. */
export function choices() {
  const { mode, memory, pull_requests: asksGitHub, disabled, setup_sources: sources, sweep_roots: roots } = settings.value;
  const discovers = (sources.includes(DISCOVERY) || roots.length > 0) && !disabled.includes(DISCOVERY);
  // A `model` of null is the one in the settings.
  const search = { byMeaning: settings.value.search_by_meaning !== "off", model: null };
  return { mode: mode ?? "threads", memory, asksGitHub, discovers, ...search, ticks: {}, candidates: null, ...made.value };
}

export const change = (changed) => (made.value = { ...made.value, ...changed(choices()) });
export const forgetChoices = () => (made.value = null);
export const isTicked = ({ id, chosen }) => choices().ticks[id] ?? chosen;

function searchSettings({ byMeaning, model }) {
  if (!byMeaning) return { search_by_meaning: "off" };
  // With `auto`, a later change to Threads mode switches it off again.
  const wish = settings.value.search_by_meaning === "on" ? "on" : "auto";
  return { search_by_meaning: wish, ...(model && { search_model: model, search_model_name: null }) };
}

export async function start(offered) {
  const { mode, memory, asksGitHub, discovers } = choices();
  const chosen = offered.filter(isTicked);
  const isDeveloper = mode === "developer";
  const hasNoAgent = offered.some((each) => each.kind === "agent") && !chosen.some((each) => each.kind === "agent");
  // What starts unticked, and nothing would bring in, is left as it is.
  const off = offered
    .filter((each) => !isTicked(each) && (each.chosen || each.kind !== "repo" || discovers))
    .map((each) => each.id);
  if (hasNoAgent) off.push("agents");
  if (isDeveloper && !discovers && settings.value.sweep_roots.length) off.push(DISCOVERY);
  // "agents" takes in those that are installed later, too.
  const sources = ["agents", ...chosen.map((each) => each.id), ...(isDeveloper && discovers ? [DISCOVERY] : [])];
  // First, since Developer mode starts to download the model that the settings name.
  await changeSettings({ pull_requests: asksGitHub, ...(isDeveloper && searchSettings(choices())) });
  await post("/setup", { mode, sources, off });
  if (memory !== settings.value.memory) await changeSettings({ memory });
  await loadBasics();
}
