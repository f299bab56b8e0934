// One person: what they do, how you work together, and which identities are theirs.
import { html, useEffect } from "../vendor/ui.js";
import { counted } from "../lib/format.js";
import { useKeys } from "../lib/keys.js";
import { isDeveloper } from "../lib/live.js";
import { addressOf, go } from "../lib/router.js";
import { Button, Tag } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Page, Section } from "../ui/page.js";
import { Failure, Loading } from "../ui/states.js";
import { Outside, Time } from "../ui/text.js";
import { Avatar, personAddress } from "./avatar.js";
import { Closeness, usePeople } from "./facts.js";
import { Identities } from "./identities.js";

const REASON_ICONS = {
  files: "FilePen",
  reviewed_you: "GitPullRequest",
  you_reviewed: "GitPullRequest",
  threads: "ListTree",
  direct: "Lock",
  messages: "MessagesSquare",
};
const PULLS = { open: ["GitPullRequest", "good"], merged: ["GitMerge", "complete"], closed: ["GitPullRequestClosed", "bad"] };
const month = (time) => new Date(time).toLocaleDateString(undefined, { month: "short", year: "numeric" });

export function PersonPage({ id }) {
  // A short wait could end before the repo that has them is read.
  const { data, error, reload } = usePeople(personAddress(id), { wait: null });
  useKeys({ Escape: () => isDeveloper.value && go(addressOf("/people")) });
  // After a merge, or by a name, one person has several addresses. The page goes by their id.
  useEffect(() => {
    if (data && ![data.person.id, "you"].includes(id)) go(personAddress(data.person.id), { replace: true });
  }, [data]);
  const back = isDeveloper.value && html`<${Button} kind="quiet" icon="ArrowLeft" label="All people" hint="Esc" href=${addressOf("/people")} />`;
  return html`<${Page} title=${data?.person.name ?? "People"} before=${back}>
    ${error ? html`<${Failure} error=${error} retry=${reload} />`
      : !data ? html`<${Loading} />`
      : html`<div class="scroller" tabindex="0"><div class="column person">
          <${Head} person=${data.person} />
          ${!data.person.is_you && html`<${Together} person=${data.person} />`}
          <${Repos} repos=${data.repos} />
          <${Pulls} pulls=${data.pull_requests} />
          <${Commits} commits=${data.commits} />
          <${Identities} profile=${data} reload=${reload} />
        </div></div>`}
  <//>`;
}

const Head = ({ person }) => html`<header class="person-head">
  <${Avatar} person=${person} size=${64} />
  <div class="grow">
    <div class="row wraps"><h2 dir="auto">${person.name}</h2>${person.is_you && html`<${Tag}>you<//>`}</div>
    <div class="facts">
      ${person.role && html`<span class="role" dir="auto">${person.role}</span>`}
      ${person.role_is_inferred && html`<${Tag}>inferred from commits<//>`}
      ${person.last_active && html`<span class="fact">Last active <${Time} at=${person.last_active} /></span>`}
    </div>
  </div>
</header>`;

const Together = ({ person: { reasons, closeness } }) => html`<${Section} title="How you work together"
  tools=${html`<${Closeness} of=${closeness} />`}>
  <ul class="panel is-dense">
    ${reasons.map(({ kind, text, examples, last }) => html`<li class="field">
      <${Icon} name=${REASON_ICONS[kind] ?? "Ticket"} tone="dim" />
      <span class="field-name"><strong>${text}</strong>
        ${examples.length > 0 && html`<span class="dim cut" title=${examples.join("\n")}>${examples.join(" · ")}</span>`}
      </span>
      <${Time} at=${last} />
    </li>`)}
    ${!reasons.length && html`<li class="field dim">You have no files, reviews or conversations in common.</li>`}
  </ul>
<//>`;

const Repos = ({ repos }) =>
  repos.length > 0 &&
  html`<${Section} title="Repos and areas"><ul class="panel">
    ${repos.map(({ name, commits, first, last, is_active, areas }) => html`<li class="field">
      <span class="field-name">
        <span class="row"><strong class="cut">${name}</strong>${!is_active && html`<${Tag} tone="warn">inactive<//>`}</span>
        <span class="dim">${counted(commits, "commit")} · ${[...new Set([month(first), month(last)])].join(" to ")}</span>
      </span>
      <span class="areas">${areas.map((area) => html`<${Tag} icon="Folder">${area}<//>`)}</span>
    </li>`)}
  </ul><//>`;

const Pulls = ({ pulls }) =>
  pulls.length > 0 &&
  html`<${Section} title="Pull requests"><ul class="lines">
    ${pulls.map(({ title, url, state, repo, time }) => html`<li>
      <${Icon} name=${PULLS[state]?.[0] ?? "GitPullRequest"} tone=${PULLS[state]?.[1]} />
      <span class="cut grow"><${Outside} href=${url} dir="auto">${title}<//></span>
      <span class="dim count"><span class="when-wide">${repo} · </span>${state}</span><${Time} at=${time} />
    </li>`)}
  </ul><//>`;

const Commits = ({ commits }) =>
  commits.length > 0 &&
  html`<${Section} title="Recent commits"><ul class="lines">
    ${commits.map(({ id, subject, repo, time }) => html`<li>
      <${Icon} name="GitCommitHorizontal" /><span class="cut grow" title=${subject}>${subject}</span>
      <span class="dim count when-wide">${repo} · <code>${id.slice(0, 7)}</code></span><${Time} at=${time} />
    </li>`)}
  </ul><//>`;
