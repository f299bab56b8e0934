// /pensieve:settings

import {
  type ExtensionAPI,
  getSelectListTheme,
  getSettingsListTheme,
  type Theme,
} from "@earendil-works/pi-coding-agent";
import { type Component, Input, matchesKey, SelectList, truncateToWidth } from "@earendil-works/pi-tui";
import { reason } from "./files.ts";
import { type Key, type Layers, SCOPES, type Scope, type Settings, THINKING, valueIn } from "./settings.ts";

const ROWS: { key: Key; section: string; label: string; description: string }[] = [
  {
    key: "journal.enabled",
    section: "Session journal",
    label: "Journal",
    description: "Summarise sessions into the day's journal page.",
  },
  {
    key: "journal.model",
    section: "Session journal",
    label: "Model",
    description: "The model that writes the summaries.",
  },
  {
    key: "journal.thinking",
    section: "Session journal",
    label: "Thinking",
    description: "How hard that model thinks.",
  },
  {
    key: "recall.enabled",
    section: "Recall",
    label: "Recall on first prompt",
    description: "Add the passages that match a session's first prompt.",
  },
];
const REACH = { Global: "everywhere", Local: "in this project", Memory: "to this session" };
const OWN_MODEL = "the session's model";
const INHERITED = " (inherited)";
const KEYS_HINT = "Tab: next tab · Enter: change · Delete: inherit · Ctrl+S: save · Esc: close";

export function offerSettings(pi: ExtensionAPI, settings: Settings) {
  pi.registerCommand("pensieve:settings", {
    description: "Pensieve's session journal and recall",
    handler: async (_arguments, ctx) => {
      if (ctx.mode !== "tui")
        return ctx.ui.notify(`That needs Pi's terminal. Edit ${settings.file("Global")}.`, "error");
      settings.load(ctx);
      const models = ctx.modelRegistry.getAvailable().map((each) => `${each.provider}/${each.id}`);
      await ctx.ui.custom<void>((_tui, theme, _keys, close) => new View(settings, models, theme, close));
    },
  });
}

const shown = (value: unknown) => (typeof value === "boolean" ? (value ? "on" : "off") : String(value || OWN_MODEL));

class View implements Component {
  #scope: Scope = "Global";
  #row = 0;
  #notice = "";
  #isLeaving = false;
  #picker?: Component;
  #drafts: Layers;
  #settings: Settings;
  #models: string[];
  #theme: Theme;
  #close: () => void;

  constructor(settings: Settings, models: string[], theme: Theme, close: () => void) {
    [this.#settings, this.#models, this.#theme, this.#close] = [settings, models, theme, close];
    this.#drafts = structuredClone(settings.layers);
  }

  invalidate() {}

  render(width: number) {
    const [theme, list] = [this.#theme, getSettingsListTheme()];
    const tabs = SCOPES.map((scope) => {
      const name = scope + (this.#isUnsaved(scope) ? "*" : "");
      return scope === this.#scope ? theme.fg("accent", theme.bold(`[${name}]`)) : theme.fg("dim", ` ${name} `);
    });
    const rows = ROWS.flatMap(({ key, section, label }, at) => {
      const isOwn = this.#scope === "Global" || key in this.#drafts[this.#scope];
      const value = shown(valueIn(this.#drafts, this.#scope, key)) + (isOwn ? "" : INHERITED);
      const isAt = at === this.#row;
      const row = `${isAt ? list.cursor : "  "}${list.label(label.padEnd(24), isAt)}${list.value(value, isAt)}`;
      return section === ROWS[at - 1]?.section ? [row] : ["", theme.bold(section), row];
    });
    const foot = ["", list.description(ROWS[this.#row].description), this.#notice, list.hint(KEYS_HINT)];
    const head = [theme.bold("Pensieve settings"), `${tabs.join(" ")}  ${list.hint(`applies ${REACH[this.#scope]}`)}`];
    const body = this.#picker ? ["", ...this.#picker.render(width)] : [...rows, ...foot];
    return [...head, ...body].map((line) => truncateToWidth(line, width));
  }

  handleInput(data: string) {
    if (this.#picker) return this.#picker.handleInput?.(data);
    const is = (...keys: Parameters<typeof matchesKey>[1][]) => keys.some((key) => matchesKey(data, key));
    const wasLeaving = this.#isLeaving;
    [this.#notice, this.#isLeaving] = ["", false];
    if (is("tab", "right")) this.#scope = next(SCOPES, this.#scope, 1);
    else if (is("shift+tab", "left")) this.#scope = next(SCOPES, this.#scope, -1);
    else if (is("down", "up")) this.#row = next([...ROWS.keys()], this.#row, is("up") ? -1 : 1);
    else if (is("enter", "space")) this.#change();
    else if (is("delete", "backspace")) this.#set(undefined);
    else if (is("ctrl+s")) this.#save();
    else if (is("escape", "ctrl+c")) this.#leave(wasLeaving);
  }

  #isUnsaved(scope: Scope) {
    return ROWS.some(({ key }) => this.#drafts[scope][key] !== this.#settings.layers[scope][key]);
  }

  #change() {
    const { key } = ROWS[this.#row];
    const value = valueIn(this.#drafts, this.#scope, key);
    if (key !== "journal.model") return this.#set(typeof value === "boolean" ? !value : next(THINKING, value, 1));
    this.#picker = modelPicker(this.#models, (model) => {
      this.#picker = undefined;
      if (model !== undefined) this.#set(model);
    });
  }

  #set(value: unknown) {
    const [layer, { key }] = [this.#drafts[this.#scope], ROWS[this.#row]];
    if (value === undefined) delete layer[key];
    else Object.assign(layer, { [key]: value });
    if (this.#scope === "Memory") this.#settings.save("Memory", layer);
  }

  #save() {
    const unsaved = (["Global", "Local"] as const).filter((scope) => this.#isUnsaved(scope));
    try {
      for (const scope of unsaved) this.#settings.save(scope, this.#drafts[scope]);
      const files = unsaved.map((scope) => this.#settings.file(scope)).join(" and ");
      this.#notice = this.#theme.fg("success", files ? `Saved ${files}` : "Everything is in force.");
    } catch (error) {
      this.#notice = this.#theme.fg("error", `Not saved: ${reason(error)}.`);
    }
  }

  #leave(wasLeaving: boolean) {
    if (wasLeaving || !SCOPES.some((scope) => this.#isUnsaved(scope))) return this.#close();
    this.#isLeaving = true;
    this.#notice = this.#theme.fg("warning", "Not saved yet. Ctrl+S saves, and Esc again discards.");
  }
}

function next<Item>(items: readonly Item[], item: unknown, step: number): Item {
  return items[(items.indexOf(item as Item) + step + items.length) % items.length];
}

/** A list that narrows as you type. */
function modelPicker(models: string[], done: (model?: string) => void): Component {
  const input = new Input();
  const matching = () => {
    const all = ["", ...models].map((value) => ({ value, label: value || OWN_MODEL }));
    const items = all.filter(({ label }) => label.toLowerCase().includes(input.getValue().toLowerCase()));
    const list = new SelectList(items, 10, getSelectListTheme());
    return Object.assign(list, { onSelect: ({ value }: { value: string }) => done(value), onCancel: () => done() });
  };
  let list = matching();
  return {
    invalidate() {},
    render: (width) => [...input.render(width), ...list.render(width)],
    handleInput(data) {
      if ((["up", "down", "enter", "escape", "ctrl+c"] as const).some((key) => matchesKey(data, key))) {
        return list.handleInput(data);
      }
      input.handleInput(data);
      list = matching();
    },
  };
}
