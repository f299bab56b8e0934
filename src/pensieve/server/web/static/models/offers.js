// The search models that the daemon offers, and how each is described.
import { post } from "../lib/api.js";
import { homePath, sized } from "../lib/format.js";
import { loadBasics, settings } from "../lib/live.js";
import { useResource } from "../lib/resource.js";

export const useOffers = () => useResource("/models", {}, ["settings", "meaning"]);

export const isAddress = (text) => /^https?:\/\//i.test(text.trim());

/** `name` and `key` are for a server. A key that is left out stays as it was. */
export const chooseModel = (model, name, key) => post("/models/use", { model, name, key }).then(loadBasics);

/** From the settings, since an offer's name leaves out the query of a server's URL. */
export function chooseAgain(key) {
  const { search_model: model, search_model_name: name } = settings.value;
  return chooseModel(model, isAddress(model) ? name : "", key);
}

export function sizeOf({ download_bytes: bytes, downloaded }) {
  if (!bytes) return null;
  return downloaded ? `${sized(bytes)}, downloaded` : `${sized(bytes)} download`;
}

export function originOf({ name, runtime, download_bytes: bytes }) {
  if (runtime === "remote") return `All indexed text and every query go to ${name}`;
  return bytes ? null : homePath(name);
}
