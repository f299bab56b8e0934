// What each teammate committed in the last 90 days.
import { html } from "../vendor/ui.js";
import { baseName, counted, number } from "../lib/format.js";
import { PersonLink } from "../people/avatar.js";
import { Time } from "../ui/text.js";
import { Card, Few, useInsight, Written } from "./parts.js";
import { areaName, spanOf } from "./words.js";

const Weeks = ({ counts, weeks, most }) => html`<span class="insight-weeks" role="img"
  aria-label="Commits by week, oldest first: ${counts.join(", ")}">
  ${counts.map((count, at) => html`<span title="${spanOf(weeks[at])}: ${counted(count, "commit")}" class=${count ? "" : "is-idle"}
    style=${{ "--height": `${(100 * count) / most}%` }} />`)}
</span>`;

const Teammate = ({ person, weeks, most, isOne }) => html`<li>
  <div class="row">
    <div class="grow">
      <h3><${PersonLink} person=${person} size=${22} /></h3>
      <p class="dim cut">${counted(person.commits, "commit")}${
        person.areas.length > 0 && `, in ${person.areas.map((area) => areaName({ area })).join(", ")}`}</p>
    </div>
    <${Weeks} counts=${person.weeks} weeks=${weeks} most=${most} />
  </div>
  ${Object.entries(person.written).map(([root, text]) => html`<${Written} by=${text} from="their commits in ${baseName(root)}" />`)}
  <ul class="lines">${person.latest.slice(0, 3).map((change) => html`<li>
    <span class="cut grow" dir="auto" title="${change.commit.slice(0, 10)} ${change.subject}">${change.subject}</span>
    ${!isOne && html`<span class="dim count">${baseName(change.repo)}</span>`}<${Time} at=${change.time} />
  </li>`)}</ul>
</li>`;

export function Shipped({ where, isOne }) {
  const from = useInsight("shipped", where, ["sources", "work"]);
  const empty = ({ people }) => !people.length && "Nobody else has committed in the last 90 days, on the branch that is checked out.";
  function content({ people, weeks, total }) {
    const most = Math.max(...people.flatMap((each) => each.weeks));
    return html`<${Few} of=${people} first=${6} noun="teammate">${(shown) => html`
      <ul class="insight-people">
        ${shown.map((person) => html`<${Teammate} key=${person.id} person=${person} weeks=${weeks} most=${most} isOne=${isOne} />`)}
      </ul>
      ${shown.length === people.length && total > shown.length && html`<p class="dim">These are the ${shown.length} with most commits, of ${number(total)}.</p>`}`}
    <//>`;
  }
  return html`<${Card} id="shipped" title="What teammates shipped" text="Their commits in the last 90 days, by week" from=${from}
    empty=${empty} waitsFor="Reading history">${content}<//>`;
}
