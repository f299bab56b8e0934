import { html, useEffect, useRef } from "../vendor/ui.js";
import { useKeys } from "../lib/keys.js";
import { useTitle } from "../ui/page.js";

/** One screen of setup. Its heading takes the focus, so that Tab and a screen reader start there. */
export function Step({ title, text, back, children, actions }) {
  const heading = useRef();
  useTitle(title);
  useEffect(() => heading.current.focus(), []);
  useKeys({ Enter: (event) => event.repeat || document.querySelector(".setup-foot .primary").click() });
  return html`<h1 tabindex="-1" ref=${heading}>${title}</h1>
    ${text && html`<p class="lead">${text}</p>`}
    ${children}
    <div class="setup-foot">${back}<span class="grow" />${actions}</div>`;
}

/** Those that share a `group` are radio buttons. */
export const Tick = ({ group, checked, onChange, name, text, facts }) => html`<label class="field">
  <input type=${group ? "radio" : "checkbox"} name=${group} checked=${checked}
    onChange=${(event) => onChange(event.target.checked)} />
  <span class="field-name"><strong>${name}</strong>${text && html`<span class="dim">${text}</span>`}</span>
  ${facts && html`<span class="dim count">${facts}</span>`}
</label>`;
