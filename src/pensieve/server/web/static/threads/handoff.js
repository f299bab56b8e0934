// Shows a thread's brief, and starts the chosen agent on it.
import { html, useEffect, useState } from "../vendor/ui.js";
import { agentName, number } from "../lib/format.js";
import { COMMAND } from "../lib/keys.js";
import { about } from "../lib/live.js";
import { Button, CopyButton, Segmented, Select } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Loaded } from "../ui/states.js";
import { briefOf, handOff } from "./actions.js";
import { rowOf, titleOf } from "./board.js";

const BUDGETS = [
  [500, "Short"],
  [2000, "Usual"],
  [8000, "Long"],
];

export function Handoff({ id, onClose }) {
  const agents = Object.entries(about.value.agents);
  const [chosen, setChosen] = useState(null);
  const to = chosen ?? agents.find(([each]) => each !== rowOf(id)?.agent)[0];
  const [budget, setBudget] = useState(2000);
  const [attempts, setAttempts] = useState(0);
  const [brief, setBrief] = useState({});
  useEffect(() => {
    let isWanted = true;
    briefOf(id, budget).then(
      (data) => isWanted && setBrief({ data }),
      (error) => isWanted && setBrief({ error }),
    );
    return () => (isWanted = false);
  }, [budget, attempts]);
  async function begin() {
    await handOff(id, to, budget);
    onClose();
  }
  const footer =
    brief.data &&
    html`
    <${CopyButton} text=${brief.data.prompt} kind="quiet">Copy the brief<//>
    <span class="grow" />
    <${Button} kind="primary" icon="Play" hint="${COMMAND} Enter" onClick=${begin}>Start ${agentName(to)}<//>`;
  return html`<${Dialog} title="Hand off: ${titleOf(id)}" footer=${footer} onClose=${onClose}>
    <${Loaded} from=${{ ...brief, reload: () => setAttempts(attempts + 1) }} text="Asking git what has changed…">${({
      prompt,
      tokens,
      left_out: leftOut,
    }) => html`<div class="stack">
      <div class="row wraps">
        <${Select} label="Agent" value=${to} options=${agents} onChange=${setChosen} />
        <${Segmented} label="Length" value=${budget} options=${BUDGETS} onChange=${setBudget} />
        <span class="dim">About ${number(tokens)} tokens${leftOut > 0 && `, ${number(leftOut)} left out`}</span>
      </div>
      <div class="command brief"><pre tabindex="0">${prompt}</pre></div>
    </div>`}<//>
  <//>`;
}
