// How each type of value is shown, typed and read back.
import { html } from "../vendor/ui.js";
import { moment } from "../lib/format.js";
import { Icon } from "../ui/icon.js";
import { Outside } from "../ui/text.js";

export const TYPES = [
  ["text", "Text"],
  ["number", "Number"],
  ["boolean", "Yes or no"],
  ["date", "Date"],
  ["datetime", "Date and time"],
  ["select", "Choice"],
];
const TONES = ["open", "accent", "loose_ends", "thoughts", "complete"];
const SHOWN_CHARACTERS = 300;
const numbers = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 17, useGrouping: "min2" });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export function Value({ field, value }) {
  if (value == null) return null;
  if (typeof value === "boolean") return html`<${Icon} name=${value ? "SquareCheck" : "Square"}
    tone=${value ? "accent" : "dim"} /><span class="unseen">${value ? "Yes" : "No"}</span>`;
  if (field.type === "select") return html`<span class="option cut tone-${TONES[field.options.indexOf(value) % TONES.length]}">${value}</span>`;
  const text = shown(field, value).slice(0, SHOWN_CHARACTERS);
  const isLink = /^https?:\/\/\S+$/i.test(value);
  return html`<span class="cut" dir="auto" title=${field.type === "datetime" ? value : text.length > 20 ? text : null}>${text}</span>
    ${isLink && html`<${Outside} href=${value} tabindex="-1" aria-label="Open the link"><${Icon} name="ExternalLink" /><//>`}`;
}

export function shown(field, value) {
  if (value == null) return "";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "number") return /e/.test(value) ? String(value) : numbers.format(value);
  const isTime = field.type.startsWith("date") && !Number.isNaN(Date.parse(value));
  return isTime ? (field.type === "date" ? days.format(new Date(value)) : moment(value)) : value;
}

/** The value as its control holds it. A time is in the browser's zone. */
export function typed(field, value) {
  if (value == null) return "";
  if (field.type !== "datetime") return String(value);
  const time = new Date(value);
  return new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** What cannot be read is left as text, for the server to refuse with its reason. */
export function parsed(field, text) {
  if (text === "") return null;
  if (field.type === "boolean") return text === "true";
  if (field.type === "datetime") return Number.isNaN(Date.parse(text)) ? text : new Date(text).toISOString();
  const isNumber = field.type === "number" && /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim());
  const isRounded = /^[+-]?\d+$/.test(text.trim()) && !Number.isSafeInteger(Number(text));
  return isNumber && Number.isFinite(Number(text)) && !isRounded ? Number(text) : text;
}

/** A date that is half typed reads as empty, and must not empty its cell. */
export function requireWhole(container) {
  if ([...container.querySelectorAll("input")].some((each) => each.validity.badInput))
    throw new Error("The date or the time is not complete.");
}

export function Control({ field, text, onInput, isLong, label = field.label, ...rest }) {
  const shared = { class: "input", "aria-label": label, value: text, onInput: (e) => onInput(e.target.value), ...rest };
  const choices = field.type === "boolean" ? [["true", "Yes"], ["false", "No"]] : field.options?.map((each) => [each, each]);
  if (choices) return html`<select ...${shared}>
    <option value="">(empty)</option>
    ${choices.map(([value, name]) => html`<option key=${value} value=${value}>${name}</option>`)}
  </select>`;
  if (field.type === "text" && isLong) return html`<textarea dir="auto" rows="1" ...${shared} />`;
  const kind = {
    number: { inputmode: "decimal" },
    date: { type: "date", max: "9999-12-31" },
    datetime: { type: "datetime-local", step: 1, max: "9999-12-31T23:59" },
  }[field.type];
  return html`<input autocomplete="off" ...${kind} ...${shared} />`;
}
