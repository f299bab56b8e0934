// The records of one kind, the last to arrive first: what the gates and admins have put in the log.
import { html } from "../vendor/ui.js";
import { parameter, setParameters } from "../lib/router.js";
import { Segmented } from "../ui/controls.js";
import { Empty } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { Filter, Listing, RecordLine, useLogged } from "./parts.js";

const KEPT = {
  custody: ["Holds and disposals", "No hold, extension or disposal", "`pensieve evidence hold` and its like leave a record here."],
  "break-glass": ["Break-glass", "Nobody has broken the glass", "A commit that a person lets past the gates appears here."],
  key: ["Keys", "No key", "A sink on a folder signs nothing."],
};

export function Records({ kind, title, text, children }) {
  const page = useLogged("/records", { kind, repository: parameter("repository"), cursor: parameter("cursor") });
  const known = (page.data ?? page.earlier)?.items.map((each) => each.storage.repository);
  return html`<div class="row wraps evidence-filters">
      ${children}<${Filter} name="repository" label="Repository" known=${known} />
    </div>
    <${Listing} from=${page} filters=${["repository"]} none=${html`<${Empty} icon="ScrollText" title=${title} text=${text} />`}
      row=${(event) => html`<${RecordLine} key=${event.digest} event=${event} withRepository
        end=${html`<${Time} at=${event.storage.received_at} />`} />`} />`;
}

export const Landings = () => html`<${Records} kind="landing" title="No landing is on record"
  text="\`pensieve gate landing\` records each update of a protected branch, and what covers its commits." />`;

export const Findings = () => html`<${Records} kind="finding" title="No finding is on record"
  text="That is not the same as a clean history. \`pensieve evidence reconcile\` compares a repository with its landings." />`;

export const Releases = () => html`<${Records} kind="release-bundle" title="No release is on record"
  text="\`pensieve gate release\` stores a bundle for a tag, whether it passes or not." />`;

export function Custody() {
  const kind = Object.hasOwn(KEPT, parameter("kind")) ? parameter("kind") : "custody";
  const [, title, text] = KEPT[kind];
  return html`<${Records} kind=${kind} title=${title} text=${text}>
    <${Segmented} label="Kind" value=${kind} options=${Object.entries(KEPT).map(([id, [name]]) => [id, name])}
      onChange=${(chosen) => setParameters({ kind: chosen, cursor: null })} />
  <//>`;
}
