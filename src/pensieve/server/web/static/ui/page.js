import { html, useEffect } from "../vendor/ui.js";

export function useTitle(title) {
  useEffect(() => void (document.title = `${title} · Pensieve`), [title]);
}

/** A tab's frame: a head with its name and tools, an optional bar of filters, and the rest. */
export function Page({ title, name, before, tools, bar, children }) {
  useTitle(name ?? title);
  return html`<div class="page-head">${before}<h1 class="cut" dir="auto">${title}</h1>${tools}</div>
    ${bar && html`<div class="page-bar">${bar}</div>`}
    ${children}`;
}

export const Section = ({ title, text, tools, children }) => html`<section class="section">
  <div class="row"><h2>${title}</h2>${tools}</div>
  ${text && html`<p class="dim">${text}</p>`}
  ${children}
</section>`;

/** A line of a `.panel`: what it is on the left, and its control on the right. */
export const Field = ({ name, text, children }) => html`<div class="field">
  <div class="field-name"><strong>${name}</strong>${text && html`<div class="dim">${text}</div>`}</div>
  ${children}
</div>`;
