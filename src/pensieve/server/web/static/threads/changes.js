// A thread's uncommitted files, hunk by hunk, each with the session that made it.
import { html, useState } from "../vendor/ui.js";
import { agentName, counted, homePath, number } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { addressWith, sessionAddress } from "../lib/router.js";
import { Diff, languageOf } from "../ui/code.js";
import { Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Loaded } from "../ui/states.js";
import { Time } from "../ui/text.js";

export const Clashes = ({ clashes }) => html`<section class="part" role="status">
  <h3 class="tone-warn">Another live session is changing the same ${clashes.length > 1 ? "files" : "file"}</h3>
  <ul class="lines">${clashes.map((each) => html`<li>
    <span class="fact tone-warn"><${Icon} name="TriangleAlert" /></span>
    <code class="cut" title=${homePath(each.path)}>${each.name}</code>
    ${each.thread
      ? html`<a class="cut grow" href=${addressWith({ thread: each.thread })}>${each.title}</a>`
      : html`<span class="cut grow">${agentName(each.agent)}</span>`}
    <${Time} at=${each.at} />
  </li>`)}</ul>
</section>`;

export function Changes({ thread, mark }) {
  const [isOpen, setOpen] = useState(false);
  const count = thread.folders.reduce((sum, each) => sum + each.uncommitted_count, 0);
  return (
    count > 0 &&
    thread.state.value !== "complete" &&
    html`<details class="part" open=${isOpen} onToggle=${(event) => setOpen(event.currentTarget.open)}>
      <summary><${Icon} name="ChevronRight" /><h3>Uncommitted changes</h3><span class="count">${number(count)}</span></summary>
      ${isOpen && html`<${Files} key=${thread.id} thread=${thread} mark=${mark} />`}
    </details>`
  );
}

function Files({ thread, mark }) {
  const resource = useResource("/whose", { thread: thread.id, scope: "all", as_of: mark });
  const data = resource.data ?? (resource.error ? null : resource.earlier);
  return html`<${Loaded} from=${{ ...resource, data }}>${({ files, left_out }) => html`<div class="stack changes">
    ${files.map((file) => html`<div class="changed-file" key=${file.path}>
      <div class="row">
        <${Icon} name="FileCode" /><strong class="cut" title=${homePath(file.path)}>${file.name}</strong>
        ${file.status !== "modified" && html`<${Tag}>${file.status}<//>`}
        ${file.skipped && html`<span class="dim cut">Not shown: ${file.skipped}</span>`}
      </div>
      ${file.hunks.map((hunk) => html`<${Hunk} hunk=${hunk} name=${file.name} isOwn=${thread.sessions.includes(hunk.session)} />`)}
    </div>`)}
    ${left_out > 0 && html`<p class="dim">And ${counted(left_out, "more file")}.</p>`}
  </div>`}<//>`;
}

const Hunk = ({ hunk, name, isOwn }) => html`<div class="hunk">
  <div class="row" title=${hunk.basis}>
    <span class="dim">Line ${number(hunk.line)}</span>
    ${hunk.session
      ? html`<a class="cut" href=${sessionAddress(hunk.session, hunk.turn)}>${isOwn ? "This thread" : hunk.title}</a>
        <span class="dim cut grow">${agentName(hunk.agent)}, turn ${hunk.turn}</span>
        ${hunk.confidence === "likely" && html`<${Tag}>likely<//>`}
        ${!isOwn && html`<${Tag} tone="warn">another session<//>`}`
      : html`<span class="dim">No known session</span>`}
  </div>
  <${Diff} text=${hunk.diff} language=${languageOf(name)} />
</div>`;
