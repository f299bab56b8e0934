import { html } from "../vendor/ui.js";
import { Command, Tag } from "../ui/controls.js";
import { Outside } from "../ui/text.js";

const DOERS = { you: ["User", "you"], agent: ["Bot", "your agent"], tracker: ["Ticket", "the tracker"] };
/** Their command is `git status`, which beside a copy button would pass for the step itself. */
const ONLY_LOOKS = ["commit", "continue"];

export const Steps = ({ steps }) => html`<ol class="steps">
  ${steps.map((step) => html`<li>
    <div class="row">
      <${Outside} href=${step.target} class="grow">${step.text}<//>
      ${step.leaves_machine && html`<${Tag} tone="warn"
        title="An agent asks you before this step">leaves this machine<//>`}
      <${Tag} icon=${DOERS[step.who][0]}>${DOERS[step.who][1]}<//>
    </div>
    ${step.action === "check" && step.fact && html`<p class="dim">Because ${step.fact}.</p>`}
    ${step.command && !ONLY_LOOKS.includes(step.action) && html`<${Command} text=${step.command} />`}
  </li>`)}
</ol>`;
