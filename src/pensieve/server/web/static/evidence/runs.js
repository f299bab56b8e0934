// The runs, the last to arrive first.
import { html, useState } from "../vendor/ui.js";
import { counted } from "../lib/format.js";
import { isTeam } from "../lib/live.js";
import { go, parameter, useRemembered } from "../lib/router.js";
import { Command, FilterBox } from "../ui/controls.js";
import { Empty } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { commitAddress, Filter, Line, Listing, recordAddress, runAddress, useLogged } from "./parts.js";
import { authorityOf, harnessName, statusOf } from "./words.js";

const FILTERS = ["repository", "identity", "since", "until"];

function addressFor(text) {
  if (/^sha256:[0-9a-f]{64}$/.test(text)) return recordAddress(text);
  if (/^(commit\/)?[0-9a-f]{7,64}$/i.test(text)) return commitAddress(text.replace("commit/", "").toLowerCase());
  return runAddress(text.replace(/^run\//, ""));
}

export function Jump() {
  const [text, setText] = useState("");
  return html`<${FilterBox} label="Go to a run or commit" hint="A run's id, a commit's, or a record's digest. Then press Enter."
    value=${text} onInput=${setText} onLeave=${(key) => key === "Enter" && text.trim() && go(addressFor(text.trim()))} />`;
}

const NoRuns = () => html`<${Empty} icon="ScrollText" title="No evidence yet"
  text="Evidence is a write-once record of what an agent did for each commit. ${isTeam
    ? "Let a machine send it here, with this command on the server:"
    : "Nothing is recorded until you ask. Record one command, or every session of an agent:"}">
  <div class="stack evidence-start">${(isTeam
    ? ["pensieve evidence enrol create agent:build-1"]
    : ["pensieve wrap -- make test", "pensieve evidence install claude-code"]).map((each) => html`<${Command} text=${each} label="Copy ${each}" />`)}
  </div>
<//>`;

export function Runs() {
  const page = useLogged("/runs", Object.fromEntries([...FILTERS, "cursor"].map((name) => [name, parameter(name)])));
  const attempts = (page.data ?? page.earlier)?.items.flatMap((each) => each.attempts) ?? [];
  useRemembered(...FILTERS, "cursor");
  return html`<div class="row wraps evidence-filters">
      <${Jump} />
      <${Filter} name="repository" label="Repository" known=${attempts.map((each) => each.repository)} />
      <${Filter} name="identity" label="Identity" known=${attempts.map((each) => each.identity)} />
      <${Filter} name="since" label="From" type="date" />
      <${Filter} name="until" label="To" type="date" />
    </div>
    <${Listing} from=${page} filters=${FILTERS} none=${html`<${NoRuns} />`}
      row=${(each) => html`<${RunLine} key=${each.run} ...${each} />`} />`;
}

/** A retry that went well must not hide the attempts before it. */
function RunLine({ run, attempts, is_held }) {
  const last = attempts.at(-1);
  const unsealed = attempts.slice(0, -1).filter((each) => each.status !== "sealed").length;
  const commits = attempts.reduce((sum, each) => sum + each.commits.length, 0);
  const [status, tone, icon] = statusOf(last.status, last.provenance === "observed");
  const facts = [harnessName(last.harness), last.identity, last.repository, commits && counted(commits, "commit")];
  const tags = [
    is_held && ["On hold", "dim", "Lock"],
    unsealed ? [`${counted(unsealed, "earlier attempt")} not sealed`, "bad"] : attempts.length > 1 && [counted(attempts.length, "attempt"), "dim"],
    authorityOf(last),
    [status, tone],
  ];
  return html`<${Line} href=${runAddress(run)} icon=${unsealed ? "CircleAlert" : icon} tone=${unsealed ? "bad" : tone} title=${run}
    text=${facts.filter(Boolean).join(" · ")} tags=${tags} end=${html`<${Time} at=${last.last} />`} />`;
}
