// Code with a gutter that says which session wrote each line, and a note on the line that is chosen.
import { html, useState } from "../vendor/ui.js";
import { agentName } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { sessionAddress } from "../lib/router.js";
import { hueOf } from "../people/avatar.js";
import { Code } from "../ui/code.js";
import { Button, Tag } from "../ui/controls.js";
import { Outside, Time } from "../ui/text.js";

const linesOf = ({ line, last_line: last }) => (last > line ? `Lines ${line}–${last}` : `Line ${line}`);

function Mark({ span, number, isChosen, onChoose }) {
  if (!span) return null;
  const label = `${linesOf(span)}: ${span.title}`;
  // The keyboard stops once for each run of lines.
  const isFirst = number === span.line;
  return html`<button type="button" class="why-mark" style=${{ "--hue": hueOf(span.session) }} title=${label}
    aria-label=${label} aria-pressed=${isChosen} aria-hidden=${!isFirst} tabindex=${isFirst ? 0 : -1}
    onClick=${onChoose} />`;
}

const Fact = ({ name, children }) => children && html`<dt class="dim">${name}</dt><dd dir="auto">${children}</dd>`;
const Linked = ({ url, children }) => (url ? html`<${Outside} href=${url}>${children}<//>` : html`<span>${children}</span>`);

function Note({ span, onClose }) {
  const [{ pull_request: pull, tickets }, [commit]] = [span, span.commits];
  return html`<aside class="why-note" aria-label="Why these lines are here" style=${{ "--hue": hueOf(span.session) }}>
    <div class="row">
      <span class="cut grow"><a dir="auto" href=${sessionAddress(span.session, span.turn)}>${span.title}</a></span>
      ${span.confidence === "likely" && html`<${Tag} title=${span.basis}>likely<//>`}
      <${Button} kind="quiet" icon="X" label="Close the note" onClick=${onClose} />
    </div>
    <dl>
      <${Fact} name=${linesOf(span)}>${agentName(span.agent)}, <${Time} at=${span.time} /><//>
      <${Fact} name="Earlier">${span.request}<//>
      <${Fact} name="Asked">${span.prompt}<//>
      <${Fact} name="Said">${span.reason}<//>
      <${Fact} name="Commit">${commit ? `${commit.sha.slice(0, 10)} ${commit.subject}` : "None yet"}<//>
      <${Fact} name="Pull request">${pull && html`<${Linked} url=${pull.url}>#${pull.number} ${pull.title}<//>`}<//>
      ${tickets.map((each) => html`<${Fact} name="Ticket"><${Linked} url=${each.url}>${each.key} ${each.title}<//><//>`)}
    </dl>
  </aside>`;
}

/** Takes what `Code` does, and the file's `path` and `last` line shown. */
export function Attributed({ path, last, ...code }) {
  const { data } = useResource("/why", { place: `${path}:${code.first}-${last}`, scope: "all" }, ["sessions"]);
  const [line, choose] = useState(code.current);
  const spans = data?.spans.filter((span) => span.session) ?? [];
  const spanAt = (number) => spans.find((span) => span.line <= number && number <= span.last_line);
  const chosen = spanAt(line);
  const margin = (number) => html`<${Mark} span=${spanAt(number)} number=${number}
    isChosen=${chosen === spanAt(number)} onChoose=${() => choose(number)} />`;
  return html`<${Code} ...${code} margin=${spans.length ? margin : null} />
    ${chosen && html`<${Note} span=${chosen} onClose=${() => choose(0)} />`}`;
}
