// Which of pictures, video and sound are found by their content.
import { html } from "../vendor/ui.js";
import { sized } from "../lib/format.js";
import { about, changeSettings, isMeaningOn, pulse, settings } from "../lib/live.js";
import { Switch } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";
import { Install } from "./list.js";

const KINDS = [
  ["images", "Images", "Photos and screenshots, by what they show."],
  ["video", "Video", "By what it shows. A result names the moment."],
  ["audio", "Audio", "By what is heard. A result names the moment."],
];

let saving = Promise.resolve();

/** The three switches share one setting, so each change waits for the one before. */
function switchKind(kind, on) {
  const save = () =>
    changeSettings({ media: [...settings.value.media.filter((each) => each !== kind), ...(on ? [kind] : [])] });
  return (saving = saving.then(save, save));
}

export function Media({ offers: { models, media_model: name, media_install: install } }) {
  const model = models.find((each) => each.name === name);
  const unread = pulse.value?.meaning.unread ?? [];
  const isBarred = about.value.sample || !isMeaningOn.value;
  const text = `Text is always read. These need ${model.title}, whichever model reads the text: a
    ${sized(model.download_bytes)} download, about 4 GB of memory while it reads, and the media extra.`;
  return html`<${Section} title="What the model reads" text=${text}>
    <div class="panel">
      ${KINDS.map(([kind, title, gives]) => {
        const isOn = settings.value.media.includes(kind);
        return html`<${Field} name=${title} text=${gives}>
          <${Switch} label=${title} on=${isOn} disabled=${isBarred && !isOn} onChange=${(on) => switchKind(kind, on)} />
        <//>`;
      })}
      ${unread.length > 0 && html`<${Field} name="Could not be read"
        text=${html`Such files are found by name only.<ul class="skips">${unread.map((each) => html`<li>${each}</li>`)}</ul>`} />`}
    </div>
    ${!isMeaningOn.value && html`<p class="dim footnote">They need search by meaning to be on.</p>`}
    ${install && html`<${Install} text="The media extra is not installed." command=${install} />`}
  <//>`;
}
