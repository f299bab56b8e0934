import { html } from "../vendor/ui.js";
import { post, signOut } from "../lib/api.js";
import { moment } from "../lib/format.js";
import { about, changeSettings, loadBasics, settings } from "../lib/live.js";
import { MODES } from "../setup/modes.js";
import { Button, Command, Entry, Segmented, Select, Switch } from "../ui/controls.js";
import { Field, Section } from "../ui/page.js";
import { Sentence } from "../ui/text.js";

const APPEARANCES = [
  ["system", "System"],
  ["light", "Light"],
  ["dark", "Dark"],
];
const EDITORS = [
  ["default", "System default"],
  ["vscode", "VS Code"],
  ["cursor", "Cursor"],
  ["zed", "Zed"],
];
const TERMINALS = {
  darwin: ["Terminal", "iTerm", "Ghostty", "tmux"],
  win32: ["wt", "conhost"],
  linux: ["gnome-terminal", "konsole", "kitty", "ghostty", "alacritty", "wezterm", "tmux"],
};

/** The properties that tie a control to a setting. */
export const bound = (name) => ({
  value: settings.value[name],
  on: settings.value[name],
  onChange: (value) => changeSettings({ [name]: value }),
});

export function General() {
  const mode = MODES[settings.value.mode];
  const programs = TERMINALS[about.value.platform] ?? TERMINALS.linux;
  const terminals = [
    ["auto", "Automatic"],
    ...programs.map((each) => [each, each]),
    ["none", "None: show the command"],
  ];
  return html`
    <${Section} title="Mode"><div class="panel">
      <${Field} name=${mode?.name ?? "Not set up"} text=${mode?.gives ?? "No session is read until setup is done."}>
        <${Button} href=${mode ? "/setup/mode" : "/setup"}>${mode ? "Change the mode" : "Start setup"}<//>
      <//>
    </div><//>
    <${Section} title="Preferences"><div class="panel">
      <${Field} name="Appearance"><${Segmented} label="Appearance"
        options=${APPEARANCES} ...${bound("appearance")} /><//>
      <${Field} name="Editor" text="Where a search result opens. A named editor opens it at the line.">
        <${Select} label="Editor" options=${EDITORS} ...${bound("editor")} />
      <//>
      ${!about.value.sample && html`<${Field} name="Terminal"
        text="Where Resume, Fork, Ship and Discard start an agent.">
        <${Select} label="Terminal" options=${terminals} ...${bound("terminal")} />
      <//>`}
    </div><//>
    <${Section} title="Start at login"
      text="Sessions that an agent deletes are kept only if Pensieve was running before then.">
      <${Command} text="pensieve service install" />
    <//>
    <${Version} />
    <${Section} title="Browsers"><div class="panel">
      <${Field} name="Sign out everywhere" text="Every browser then needs a new link from the pensieve command.">
        <${Button} onClick=${signOut}>Sign out<//>
      <//>
    </div><//>`;
}

function verdictOf({ checked, latest, newer, problem }) {
  if (!checked) return "Not checked for a newer one.";
  if (problem) return problem;
  if (newer) return `Version ${newer} is out. Install it as you did this one; your data is kept.`;
  return `${latest ? "This is the newest release" : "No release has been tagged"}, as of ${moment(checked)}.`;
}

function Version() {
  const { version, release, release_repo: repo } = about.value;
  const check = () => post("/release/check").then(loadBasics);
  return html`<${Section} title="Version"><div class="panel">
    <${Field} name="Pensieve ${version}" text=${html`<span role="status"
      class=${release.problem && "tone-bad"}><${Sentence} text=${verdictOf(release)} /></span>`}>
      <${Button} onClick=${check}>Check now<//>
    <//>
    <${Field} name="Check once a day"
      text=${repo ? `Asks ${repo} for its tags.` : "Pensieve cannot tell which repo it came from. Name it below."}>
      <${Switch} label="Check for a newer release once a day" ...${bound("check_for_updates")} />
    <//>
    ${(!repo || release.problem) && html`<div class="field"><${Entry} label="The repo with releases"
      placeholder="The git URL of Pensieve's repo" action="Save"
      onSubmit=${(url) => changeSettings({ release_repo: url }).then(check)} /></div>`}
  </div><//>`;
}
