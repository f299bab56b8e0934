// A thread's edits that nothing holds any more, each as a patch.
import { html } from "../vendor/ui.js";
import { homePath } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { Diff, languageOf } from "../ui/code.js";
import { CopyButton, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";

export function LostEdits({ session, mark }) {
  const resource = useResource("/lost", { session, scope: "all", as_of: mark });
  const items = (resource.data ?? resource.earlier)?.items ?? [];
  return (
    items.length > 0 &&
    html`<section class="part lost">
      <h3 class="tone-warn">Lost edits</h3>
      <div class="stack changes">
      <p class="dim">These are in no commit, stash or working tree. Each is a patch for <code>git apply</code>.</p>
      ${items.map((item) => html`<${Patch} key=${item.id} item=${item} />`)}
      </div>
    </section>`
  );
}

const Patch = ({ item }) => html`<div class="changed-file">
  <div class="row">
    <${Icon} name="FileCode" />
    <strong class="cut grow" title=${homePath(item.path)}>${item.path.slice(item.root.length + 1)}</strong>
    ${item.masked && html`<${Tag} tone="warn" title="Put the real text back after you apply it">a secret is masked<//>`}
    ${!item.exact && html`<${Tag} tone="warn" title="The file has changed around these edits">place guessed<//>`}
    <${CopyButton} text=${item.patch}>Copy the patch<//>
  </div>
  ${item.patch.includes("\n@@") &&
  html`<div class="hunk"><${Diff} text=${item.patch.slice(item.patch.indexOf("\n@@") + 1, -1)} language=${languageOf(item.path)} /></div>`}
</div>`;
