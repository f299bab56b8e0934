// A model that is not on offer: a folder on this machine, or a server.
import { html, useState } from "../vendor/ui.js";
import { isMeaningOn, settings } from "../lib/live.js";
import { Button, Entry } from "../ui/controls.js";
import { Section } from "../ui/page.js";
import { Notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { chooseAgain, chooseModel, isAddress } from "./offers.js";

function chooseFolder(path) {
  // The daemon would take a URL here too, and the user would have missed the warning.
  if (isAddress(path)) throw new Error("That is a server. Give it below.");
  return chooseModel(path);
}

export const ModelFolder = () => html`<${Section} title="A model of your own"
  text="A folder with an ONNX or a sentence-transformers model. Pensieve only reads it.">
  <${Entry} label="The model's folder" placeholder="~/models/my-model" action="Use the folder" onSubmit=${chooseFolder} />
<//>`;

export function ModelServer() {
  const { search_model: chosen, search_model_name: chosenName } = settings.value;
  // A URL's query may hold a secret, which is not put back on the screen.
  const isShown = isAddress(chosen) && !chosen.includes("?");
  const [form, setForm] = useState({ url: isShown ? chosen : "", name: isShown ? chosenName : "", key: "" });
  const [problem, setProblem] = useState(null);
  async function submit(event) {
    event.preventDefault();
    if (!isAddress(form.url)) return setProblem("Give a URL that starts with http:// or https://.");
    try {
      await chooseModel(form.url, form.name.trim(), form.key || undefined);
      setForm((now) => ({ ...now, key: "" }));
      setProblem(null);
      toast("The server is chosen.");
    } catch (error) {
      setProblem(error.message);
    }
  }
  const input = (field, label, more) => html`<label>
    <span class="dim">${label}</span>
    <input class="input" value=${form[field]} spellcheck=${false} autocapitalize="off" autocomplete="off"
      onInput=${({ target }) => setForm((now) => ({ ...now, [field]: target.value }))} ...${more} />
  </label>`;
  // This goes through choosing the server, which would switch search by meaning on.
  const forgetKey = () => chooseAgain("").then(() => toast("No key is kept for that server."));
  return html`<${Section} title="A server" text="Any that has OpenAI's embeddings API, such as Ollama or llama.cpp.">
    <${Notice} tone="warn" icon="TriangleAlert">
      <strong>All indexed text and every query go to that server:</strong> your code, documents and sessions.
    <//>
    <form class="server" onSubmit=${submit}>
      ${input("url", "URL", { placeholder: "http://localhost:11434/v1", inputmode: "url" })}
      ${input("name", "Model name", { placeholder: "nomic-embed-text" })}
      ${input("key", "Key, if it needs one", { type: "password", autocomplete: "new-password" })}
      <div class="row wraps">
        <p class="dim footnote">A key is never shown again. Left empty, the one saved for this URL stays.</p>
        ${isAddress(chosen) && isMeaningOn.value && html`<${Button} kind="quiet" onClick=${forgetKey}>Forget the key<//>`}
        <${Button} type="submit">Use the server<//>
      </div>
      ${problem && html`<p class="tone-bad" role="alert">${problem}</p>`}
    </form>
  <//>`;
}
