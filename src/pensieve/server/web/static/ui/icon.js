import * as icons from "../vendor/icons.js";
import { h } from "../vendor/ui.js";

/** Icons are decoration: whatever one means is also said in words. */
export function Icon({ name, tone, spins }) {
  const classes = ["icon", tone && `tone-${tone}`, spins && "spins"].filter(Boolean).join(" ");
  const shapes = icons[name].map(([tag, attributes]) => h(tag, attributes));
  return h("svg", { class: classes, viewBox: "0 0 24 24", "aria-hidden": "true" }, shapes);
}
