// Commits that a run sealed, and what the index knows of any one commit.
import { html } from "../vendor/ui.js";
import { useKeys } from "../lib/keys.js";
import { go, parameter } from "../lib/router.js";
import { Button } from "../ui/controls.js";
import { Loaded, Notice } from "../ui/states.js";
import { Records } from "./ledgers.js";
import { Line, runAddress, useLogged, Verify } from "./parts.js";
import { Jump } from "./runs.js";
import { authorityOf, commitStatusOf, short, visible } from "./words.js";

export const Commits = () => parameter("sha") ? html`<${Commit} sha=${parameter("sha")} />`
  : html`<${Records} kind="commit-evidence" title="No commit has evidence yet"
      text="When a recorded run commits, the records that led to the commit are sealed, and it appears here."><${Jump} /><//>`;

function Commit({ sha }) {
  const claims = useLogged("/runs/commits", { sha });
  useKeys({ Escape: () => go("/evidence/commits") });
  return html`<div class="scroller"><div class="column evidence-run">
    <div class="row">
      <${Button} icon="ArrowLeft" kind="quiet" label="All commits" href="/evidence/commits" />
      <h2 class="grow">Commit ${visible(sha)}</h2>
    </div>
    <${Loaded} from=${claims}>${({ commits }) => html`${commits.length
      ? html`<section class="section"><h3>Runs that claim it</h3>
          <div class="panel">${commits.map((each) => html`<${Claim} commit=${each} />`)}</div>
        </section>`
      : html`<${Notice} tone="bad" icon="TriangleAlert">
          <strong>No run claims this commit.</strong> It is unattested, unless git shows that it derives from
          one that is covered, or the repository's policy lets it pass. <a href=${runAddress(sha)}>Look for a run of this name</a><//>`}
      <${Verify} subject="commit/${sha}" needsClone />`}<//>
  </div></div>`;
}

function Claim({ commit }) {
  const run = useLogged("/runs/summary", { run: commit.run });
  return html`<${Loaded} from=${run}>${({ attempts }) => {
    const attempt = attempts.find((each) => each.attempt === commit.attempt);
    const facts = [short(commit.sha), commit.relation, `attempt ${commit.attempt}`, attempt.identity, commit.repository];
    return html`<${Line} href=${runAddress(commit.run, commit.attempt)} icon="Bot" title=${commit.run}
      text=${facts.filter(Boolean).join(" · ")} tags=${[authorityOf(attempt), commitStatusOf(commit, attempt)]} />`;
  }}<//>`;
}
