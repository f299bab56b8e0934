// Connects one service: by a sign-in in the browser, a token, or a folder.
import { html, useEffect, useMemo, useState } from "../vendor/ui.js";
import { get, post, send } from "../lib/api.js";
import { Command, Segmented } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Outside } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { routeOf } from "./data.js";
import { FormDialog, SECRET, useFields } from "./form.js";

const WAIT_SECONDS = 30;

function useSignIn(name) {
  const [link, setLink] = useState(null);
  const attempt = useMemo(() => ({ leaving: new AbortController(), isOpen: false }), []);
  const route = routeOf(name, "login");
  useEffect(
    () => () => {
      attempt.leaving.abort();
      if (attempt.isOpen) send("DELETE", route).catch(() => {});
    },
    [],
  );
  async function signIn(app) {
    attempt.isOpen = true;
    try {
      let now = await send("POST", route, app, attempt.leaving.signal);
      setLink(now.link);
      window.open(now.link, "_blank", "noopener");
      while (now.state === "waiting") now = await get(route, { wait: WAIT_SECONDS }, attempt.leaving.signal);
      if (now.error) throw new Error(now.error);
    } finally {
      attempt.isOpen = false;
      setLink(null);
    }
  }
  return [link, signIn];
}

/** It has a `connector`, a `connection` or both. */
export function Connect({ connector, connection, redirect, onDone, onClose }) {
  const name = connection?.name ?? connector.id;
  const label = connector?.label ?? name;
  const isNamed = name === connector?.id && (connection?.origin !== "agent" || connection.can_sign_in);
  const canSignIn = connection?.can_sign_in || (isNamed && connector.url);
  const token = isNamed && connector.token;
  const usesToken = connection ? !connection.can_sign_in : connector.app_help;
  const [way, setWay] = useState(token && (usesToken || !canSignIn) ? "token" : "browser");
  const [values, input] = useFields({ token: "", client_id: "", client_secret: "" });
  const [link, signIn] = useSignIn(name);
  async function submit() {
    if (way === "token") await send("PUT", routeOf(name), { token: values.token });
    else await signIn({ client_id: values.client_id, client_secret: values.client_secret });
    toast(`${label} is being collected.`);
    onDone();
  }
  const needsApp = connector?.app_help && !connection?.client_id;
  const app = html`<div class="connection-form">
    <p class="dim">${connector?.app_help ?? "Register an app with the service."} Give it this redirect URL:</p>
    <${Command} text=${redirect} label="Copy the redirect URL" />
    ${input("client_id", "Client id", { required: Boolean(needsApp), placeholder: connection?.client_id })}
    ${input("client_secret", "Client secret", SECRET)}
  </div>`;
  const address = connection?.can_sign_in ? connection.target : connector?.url;
  const ways = [
    ["browser", "Sign in"],
    ["token", token?.label],
  ];
  return html`<${FormDialog} title="Connect ${label}" onSubmit=${submit} onClose=${onClose}
    action=${!link && (way === "token" ? "Connect" : "Sign in")}>
    ${link && html`<div class="row waiting" role="status"><${Icon} name="LoaderCircle" spins />
      <p>Finish signing in to ${label} in the other tab. None opened? <${Outside} href=${link}>Open it here<//>.</p>
    </div>`}
    ${!link && token && canSignIn && html`<${Segmented} label="How to connect" value=${way} options=${ways}
      onChange=${setWay} />`}
    ${!link && way === "browser" && html`
      <p>You sign in with your own account, to <code>${address}</code>. Pensieve then calls only tools that read.</p>
      ${name === "jira" && html`<p class="dim">This is for Jira Cloud. For Server or Data Center, or to use a token,
        add <code>uvx mcp-atlassian</code> as your own server, under Settings → Sources.</p>`}
      ${needsApp ? app : html`<details>
        <summary><${Icon} name="ChevronRight" />Use an app that you registered</summary>${app}
      </details>`}`}
    ${way === "token" && html`
      <p>${token.runs_locally ? "Pensieve downloads and runs" : "Pensieve sends it to"} <code>${token.target}</code>${
        token.runs_locally && ", which needs Node.js"}. ${token.help}</p>
      ${input("token", token.label, { ...SECRET, required: true, "data-first": true })}
      <p class="dim footnote">It is kept in a file that only you can read, and never shown again.</p>`}
  <//>`;
}

export function AddDrive({ onDone, onClose }) {
  const [values, input] = useFields({ path: "" });
  async function submit() {
    await post("/source/switch", { source: values.path.trim(), on: true });
    toast("It is listed under Folders.");
    onDone();
  }
  return html`<${FormDialog} title="Add Google Drive" action="Add the folder" onSubmit=${submit} onClose=${onClose}>
    <p>Pensieve reads the folder that Drive for desktop keeps on this machine, like any other folder.</p>
    ${input("path", "The folder", { required: true, "data-first": true, placeholder: "~/Google Drive/My Drive" })}
  <//>`;
}
