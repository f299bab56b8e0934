// What writes summaries, and how far it has got.
import { html, useEffect, useState } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { counted, number, sized } from "../lib/format.js";
import { about, changeSettings, isDeveloper, loadBasics, pulse, settings } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { Button, Select, Switch } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { Field, Section } from "../ui/page.js";
import { Meter, Notice } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { toast } from "../ui/toast.js";

const ENGINES = [
  ["agent", "Your agent"],
  ["builtin", "Built in"],
  ["cli", "Command line"],
  ["server", "Model server"],
];
const MEANS = {
  agent: "Pensieve runs no model. An agent connected with `--all-tools` can answer the jobs.",
  builtin:
    "A model on this machine, started when there is work. The default, Qwen3 4B, is a download of 2.5 GB and needs llama.cpp.",
  cli: "A coding agent or another command, run once for each job.",
  server: "Any that has OpenAI's chat API, such as LM Studio, Ollama or a hosted one.",
};
const OWN = "";

function Again({ work, reload }) {
  const [isAsking, ask] = useState(false);
  const again = () => post("/work/run", { again: true }).then(reload).then(() => ask(false));
  return html`<${Button} onClick=${() => ask(true)}>Start over<//>
    ${isAsking && html`<${Dialog} title="Delete every summary?" onClose=${() => ask(false)}
      footer=${html`<${Button} kind="danger" onClick=${again}>Delete them<//>`}>
      <p>The latest sessions get new ones${work.title ? ` from ${work.title}` : " when an agent or an engine answers"}.</p>
    <//>`}`;
}

function State({ work, reload }) {
  const troubles = [work.problem, ...work.failures.map((each) => each.problem)].filter(Boolean);
  const counts = [
    `${number(work.answered)} written`,
    `${number(work.waiting)} waiting`,
    work.failed && `${number(work.failed)} given up`,
  ];
  const [icon, tone] = work.busy ? ["LoaderCircle", "dim"] : troubles.length ? ["TriangleAlert", "bad"] : ["Info", "dim"];
  const canRun = work.engine !== "agent" && !work.busy && !work.at_daily_limit && work.waiting + work.failed > 0;
  return html`<div class="field meaning-state">
    <${Icon} name=${icon} tone=${tone} spins=${work.busy} />
    <div class="grow stack">
      <p role="status">${work.title && `In use: ${work.title}. `}${counts.filter(Boolean).join(", ")}.
        ${work.at_daily_limit && " The day's limit is reached."}</p>
      ${work.download && html`<${Meter} label="Downloading the model" format=${sized} of=${work.download} />`}
      ${troubles.length > 0 && html`<p role="alert" class="tone-bad trouble">${troubles[0]}</p>`}
    </div>
    ${canRun && html`<${Button} onClick=${() => post("/work/run").then(reload)}>
      ${troubles.length ? "Try again" : "Write them now"}<//>`}
    ${work.answered > 0 && !work.busy && html`<${Again} work=${work} reload=${reload} />`}
  </div>`;
}

function saved(engine, templates) {
  const { text_engine: chosen, engine_command: command, engine_url: url, engine_model: model } = settings.value;
  return {
    template: Object.hasOwn(templates, command) ? command : OWN,
    command: Object.hasOwn(templates, command) ? "" : command,
    // A URL's query may hold a secret, which is not put back on the screen.
    url: url.includes("?") ? "" : url,
    model: chosen === engine ? model : "",
    key: "",
  };
}

function Form({ engine, work, reload }) {
  const [form, setForm] = useState(() => saved(engine, work.templates));
  const [problem, setProblem] = useState(null);
  const change = (field, value) => setForm((now) => ({ ...now, [field]: value }));
  const isOwn = engine === "cli" && form.template === OWN;
  async function submit(event) {
    event.preventDefault();
    const target = { cli: form.template || form.command, server: form.url }[engine];
    try {
      await post("/work/use", { engine, target, model: isOwn ? "" : form.model, key: form.key || undefined });
      change("key", "");
      setProblem(null);
      await Promise.all([loadBasics(), reload()]);
      toast("The engine is chosen.");
    } catch (error) {
      setProblem(error.message);
    }
  }
  const input = (field, label, more) => html`<label>
    <span class="dim">${label}</span>
    <input class="input" value=${form[field]} spellcheck=${false} autocapitalize="off" autocomplete="off"
      onInput=${({ target }) => change(field, target.value)} ...${more} />
  </label>`;
  const { engine_rate: rate, engine_daily_jobs: daily } = settings.value;
  const limits = `At most ${number(rate)} jobs a minute${daily && engine !== "builtin" ? `, and ${number(daily)} a day` : ""}.`;
  return html`
    ${engine !== "builtin" && html`<${Notice} tone="warn" icon="TriangleAlert">
      <strong>Your sessions' prompts and replies go to it,</strong> starting with the ${counted(work.waiting, "job")} in
      the queue. If it is paid for, each is a request.${" "}
      ${settings.value.written_insights !== false && "In Developer mode, insights send it commit subjects, file names and key words."}
    <//>`}
    <form class="server engine" onSubmit=${submit}>
      ${engine === "cli" && html`<label><span class="dim">Agent</span><${Select} label="Agent" value=${form.template}
        options=${[...Object.entries(work.templates), [OWN, "A command of your own"]]}
        onChange=${(value) => change("template", value)} /></label>`}
      ${engine === "server" && input("url", "Address", { placeholder: "http://localhost:11434/v1", inputmode: "url" })}
      ${isOwn
        ? input("command", "Command", { required: true, placeholder: "Reads the prompt on stdin" })
        : input("model", engine === "builtin" ? "Another model: OWNER/REPO/FILE.gguf, OWNER/REPO, or a path" : "Chat model", {
            placeholder: { builtin: "Qwen3 4B", cli: "The default", server: "The first" }[engine],
          })}
      ${engine === "server" && input("key", "API key, if any", { type: "password", autocomplete: "new-password" })}
      <div class="row wraps">
        <p class="dim footnote">${limits}${engine === "server" && " A key is never shown again."}</p>
        <${Button} type="submit">Use this engine<//>
      </div>
      ${problem && html`<p class="tone-bad trouble" role="alert">${problem}</p>`}
    </form>`;
}

export function Summaries() {
  const { data: work, error, reload } = useResource("/work", {}, ["settings", "sessions"]);
  useEffect(() => void (work && reload()), [pulse.value?.work]);
  const chosen = settings.value.text_engine;
  const [engine, setEngine] = useState(chosen);
  useEffect(() => setEngine(chosen), [chosen]);
  // Looking at an engine does not start it, but leaving them all stops the one that runs.
  async function pick(name) {
    setEngine(name);
    if (name === "agent") await post("/work/use", { engine: name }).then(loadBasics);
  }
  const { sample } = about.value;
  return html`<${Section} title="Summaries and insights"
    text="A few sentences on each recent session, shown with it and found by search. Threads need none.">
    <div class="panel">
      <${Field} name="Written by" text=${sample ? "The demo starts no engine." : html`<${Sentence} text=${MEANS[engine]} />`}>
        ${!sample && html`<${Select} label="Written by" value=${engine} options=${ENGINES} onChange=${pick} />`}
      <//>
      ${isDeveloper.value && !sample && html`<${Field} name="Write insights"
        text="Names for topics, each project's themes, and what teammates shipped. Up to 50 jobs, each at most once a day.">
        <${Switch} label="Write insights" on=${settings.value.written_insights ?? !["cli", "server"].includes(chosen)}
          onChange=${(on) => changeSettings({ written_insights: on })} />
      <//>`}
      ${work && html`<${State} work=${work} reload=${reload} />`}
    </div>
    ${error && html`<p class="tone-bad" role="alert">${error.message}</p>`}
    ${work && engine !== "agent" && html`<${Form} key=${engine} engine=${engine} work=${work} reload=${reload} />`}
  <//>`;
}
