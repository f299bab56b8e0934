// Small pieces of text. Everything that they are given stays text.
import { createContext, html, useContext } from "../vendor/ui.js";
import { ago, moment } from "../lib/format.js";

/** A pattern with one group, for the words that are being looked for. */
export const Sought = createContext(null);

export function Marked({ text }) {
  const pattern = useContext(Sought);
  if (!pattern) return text;
  return text.split(pattern).map((part, index) => (index % 2 ? html`<mark>${part}</mark>` : part));
}

/** The daemon's messages put commands in backticks. */
export const Sentence = ({ text }) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

/** A link that leaves the app. An address that is not the web's is left as plain text. */
export const Outside = ({ href, children, ...rest }) =>
  /^https?:\/\//i.test(href ?? "")
    ? html`<a href=${href} target="_blank" rel="noreferrer noopener" title=${href} ...${rest}>${children}</a>`
    : html`<span ...${rest}>${children}</span>`;

export const Time = ({ at }) =>
  Date.parse(at) > 0 ? html`<time datetime=${at} title=${moment(at)}>${ago(at)}</time>` : null;

export const Keys = ({ keys }) =>
  html`<span class="keys">${String(keys).split(" ").map((each) => html`<kbd>${each}</kbd>`)}</span>`;
