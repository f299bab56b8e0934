import { html } from "../vendor/ui.js";
import { sized } from "../lib/format.js";
import { about, changeSettings, isMeaningOn } from "../lib/live.js";
import { ModelList } from "../models/list.js";
import { Media } from "../models/media.js";
import { originOf, useOffers } from "../models/offers.js";
import { ModelFolder, ModelServer } from "../models/own.js";
import { MeaningState } from "../models/status.js";
import { Summaries } from "../models/summaries.js";
import { Switch } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";
import { Loaded } from "../ui/states.js";

/** What the user should know before switching it on. */
function costOf(chosen) {
  if (about.value.sample) return "The demo downloads no model, so it stays off here.";
  if (isMeaningOn.value || !chosen) return "";
  if (chosen.runtime === "remote") return `${originOf(chosen)} once it is on.`;
  const isLacking = chosen.download_bytes > 0 && !chosen.downloaded;
  return isLacking ? `Switching it on downloads ${chosen.title}, ${sized(chosen.download_bytes)}.` : "";
}

export function Models() {
  const resource = useOffers();
  return html`<${Loaded} from=${resource}>${(offers) => html`
    <${Section} title="Search"><div class="panel">
      <${Field} name="Search by meaning"
        text="Finds what you describe in other words, beside the search by words. ${costOf(offers.models.find((each) => each.chosen))}">
        <${Switch} label="Search by meaning" on=${isMeaningOn.value} disabled=${about.value.sample}
          onChange=${(on) => changeSettings({ search_by_meaning: on })} />
      <//>
      <${MeaningState} />
    </div><//>
    <${ModelList} offers=${offers} reload=${resource.reload} />
    <${Media} offers=${offers} />
    ${!about.value.sample && html`<${ModelFolder} /><${ModelServer} />`}
    <${Summaries} />`}
  <//>`;
}
