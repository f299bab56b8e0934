// The pages that stand outside the shell: signing in, joining, and answering an app.
import { html, useEffect, useState } from "../vendor/ui.js";
import { keep, key, post } from "../lib/api.js";
import { isTeam } from "../lib/live.js";
import { useResource } from "../lib/resource.js";
import { go, parameter, place } from "../lib/router.js";
import { Button, Command } from "../ui/controls.js";
import { Notice } from "../ui/states.js";
import { Sentence } from "../ui/text.js";
import { Consent } from "./consent.js";
import { Form, Input, NewPassword, Porch, repeated } from "./parts.js";

export function Outside() {
  const { path, hash } = place.value;
  if (path[0] === "join") return html`<${Join} key=${hash} code=${hash} />`;
  if (!key.value) return isTeam ? html`<${SignIn} />` : html`<${FromTerminal} />`;
  return path[0] === "consent" && html`<${Consent} />`;
}

function SignIn() {
  const { data } = useResource("/entrance");
  const signIn = async (typed) => keep((await post("/entrance/sign-in", typed)).key);
  if (data?.has_accounts === false)
    return html`<${Porch} title="This server has no account yet">
      <p class="dim">Open the link that it printed when it started. Or run this on the server for another:</p>
      <${Command} text="pensieve account invite --role admin" />
    <//>`;
  return html`<${Porch} title="Sign in">
    ${place.value.path[0] === "consent" && html`<${Notice} text="An app is asking for access. You decide after you sign in." />`}
    <${Form} action="Sign in" onSubmit=${signIn}>
      <${Input} label="Name" name="name" autocomplete="username" autofocus />
      <${Input} label="Password" name="password" type="password" autocomplete="current-password" />
    <//>
    <p class="dim">For an account, or a new password, ask one of this server's admins for a link.</p>
  <//>`;
}

function FromTerminal() {
  // The command's link signs in 127.0.0.1, which a browser keeps apart from localhost.
  const isElsewhere = location.hostname === "localhost";
  useEffect(() => void (isElsewhere && location.replace(location.href.replace("localhost", "127.0.0.1"))), []);
  return !isElsewhere && html`<${Porch} title="Sign in to answer an app">
    <p class="dim">An app is asking for access. Run this command, and come back: this page carries on by itself.</p>
    <${Command} text="pensieve" />
    <p class="dim">If it opens another browser, add <code>--no-open</code> and open its link in this one.</p>
  <//>`;
}

const TITLES = { first: "Make the first account", invitation: "Join this server", reset: "Set a new password" };

function Join({ code }) {
  const [{ link, error }, setFound] = useState({});
  useEffect(() => void post("/entrance/link", { code }).then((link) => setFound({ link }), (error) => setFound({ error })), []);
  async function join(typed) {
    keep((await post("/entrance/join", { code, name: typed.name, password: repeated(typed) })).key);
    go(`/${encodeURIComponent(parameter("tab") ?? "")}`, { replace: true });
  }
  if (error)
    return html`<${Porch} title="This link cannot be used">
      <p role="alert"><${Sentence} text=${error.message} /></p>
      <div class="buttons"><${Button} href="/">Go to Pensieve<//></div>
    <//>`;
  return link && html`<${Porch} title=${TITLES[link.kind]}>
    ${!link.name && html`<p class="dim">You will be ${link.role === "admin" ? "an admin" : "a member"} of ${location.host}.</p>`}
    <${Form} action=${link.name ? "Set the password" : "Create the account"} onSubmit=${join}>
      <${Input} label="Name" name="name" autocomplete="username" maxlength="64"
        ...${link.name ? { value: link.name, readonly: true } : { autofocus: true, hint: "You sign in with it, and your team sees it." }} />
      <${NewPassword} />
    <//>
  <//>`;
}
