// The extension's settings: for everywhere, for this project, and for this session. The narrowest wins.

import { join } from "node:path";
import {
  CONFIG_DIR_NAME,
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
} from "@earendil-works/pi-coding-agent";
import { readJson, reason, table, writeJson } from "./files.ts";

export const SCOPES = ["Global", "Local", "Memory"] as const;
export const THINKING = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

const DEFAULTS = {
  "journal.enabled": true,
  /** Empty is the session's own. */
  "journal.model": "",
  "journal.thinking": "low",
  "journal.idleMinutes": 10,
  "recall.enabled": true,
};
const KEYS = Object.keys(DEFAULTS) as Key[];
const SESSION_ENTRY = "pensieve-settings";

export type Scope = (typeof SCOPES)[number];
export type Key = keyof typeof DEFAULTS;
export type Layer = Partial<typeof DEFAULTS>;
export type Layers = Record<Scope, Layer>;

/** The value that a scope has, or else takes from the wider ones. */
export function valueIn<K extends Key>(layers: Layers, scope: Scope, key: K): (typeof DEFAULTS)[K] {
  const inForce = SCOPES.slice(0, SCOPES.indexOf(scope) + 1).map((each) => layers[each]);
  return Object.assign({}, DEFAULTS, ...inForce)[key];
}

export class Settings {
  layers: Layers = { Global: {}, Local: {}, Memory: {} };
  #pi: ExtensionAPI;
  #cwd = "";

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  value<K extends Key>(key: K) {
    return valueIn(this.layers, "Memory", key);
  }

  file(scope: "Global" | "Local") {
    return join(scope === "Global" ? getAgentDir() : join(this.#cwd, CONFIG_DIR_NAME), "extensions", "pensieve.json");
  }

  load(ctx: ExtensionContext) {
    this.#cwd = ctx.cwd;
    for (const scope of ["Global", "Local"] as const) {
      try {
        this.layers[scope] = layerOf(this.file(scope));
      } catch (error) {
        // It may be the file that switched the journal off.
        this.layers[scope] = { "journal.enabled": false };
        ctx.ui.notify(`Pensieve: ${reason(error)}. The journal is off until that is mended.`, "warning");
      }
    }
    // A project that is not trusted may switch things off, and no more.
    if (!ctx.isProjectTrusted()) {
      this.layers.Local = Object.fromEntries(Object.entries(this.layers.Local).filter(([, value]) => value === false));
    }
    const kept = ctx.sessionManager.getEntries().findLast((e) => e.type === "custom" && e.customType === SESSION_ENTRY);
    this.layers.Memory = kept?.type === "custom" ? table(kept.data) : {};
  }

  /** Writes only what has changed. A damaged file throws, and is left as it is. */
  save(scope: Scope, layer: Layer) {
    if (scope === "Memory") {
      this.#pi.appendEntry(SESSION_ENTRY, layer);
    } else {
      const values = readJson(this.file(scope));
      for (const key of KEYS.filter((each) => layer[each] !== this.layers[scope][each])) {
        const [section, name] = key.split(".");
        values[section] = { ...table(values[section]), [name]: layer[key] };
      }
      writeJson(this.file(scope), values);
    }
    this.layers[scope] = { ...layer };
  }
}

function layerOf(file: string): Layer {
  const values = readJson(file);
  const given = KEYS.flatMap((key) => {
    const [section, name] = key.split(".");
    const value =
      typeof values[section] === "boolean" && name === "enabled" ? values[section] : table(values[section])[name];
    if (value === undefined || value === null) return [];
    if (!isValid(key, value)) throw new Error(`${key} in ${file} cannot be ${JSON.stringify(value)}`);
    return [[key, value]];
  });
  return Object.fromEntries(given);
}

function isValid(key: Key, value: unknown) {
  if (key === "journal.thinking") return THINKING.includes(value as string);
  if (key === "journal.idleMinutes") return typeof value === "number" && value > 0 && value <= 240;
  return typeof value === typeof DEFAULTS[key];
}
