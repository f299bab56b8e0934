// The switch in Settings that keeps a source or a type of file off the Map.
import { html } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { isDeveloper, loadBasics } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { Button } from "../ui/controls.js";

/** The ids of the sources that are off the Map, however the setting spells them. */
export const useOffMap = () => useResource(isDeveloper.value && "/map/switch", {}, ["settings"]).data?.off ?? [];

/** It is for a `source` or for an `extension`. */
export const MapSwitch = ({ source, extension, name, on, disabled }) =>
  isDeveloper.value &&
  html`<${Button} kind="quiet" icon=${on && !disabled ? "Orbit" : "EyeOff"} aria-label="${name} on the Map" aria-pressed=${on && !disabled}
    disabled=${disabled} title=${on ? "On the Map" : "Off the Map, and still searched"}
    onClick=${() => post("/map/switch", { source, extension, on: !on }).then(loadBasics)}>Map<//>`;
