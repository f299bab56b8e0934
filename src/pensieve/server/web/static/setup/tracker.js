// It comes after Start, since a sign-in is kept at once.
import { html } from "../vendor/ui.js";
import { Trackers } from "../connections/list.js";
import { Button } from "../ui/controls.js";
import { Step } from "./step.js";

export const Tracker = () => html`<${Step} title="Connect your issue tracker"
  text="A ticket assigned to you becomes a to-do, and closing it closes its thread. Pensieve only reads."
  back=${html`<span class="dim">Or do it later, in Settings → Sources.</span>`}
  actions=${html`<${Button} kind="primary" href="/setup/progress">Continue<//>`}>
  <${Trackers} />
<//>`;
