// The Account tab of a team's server.
import { html } from "../vendor/ui.js";
import { key, leave, post, send } from "../lib/api.js";
import { ago } from "../lib/format.js";
import { place } from "../lib/router.js";
import { Button, Tag } from "../ui/controls.js";
import { Field, Page, Section } from "../ui/page.js";
import { Empty } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { Form, Input, NewPassword, repeated } from "./parts.js";
import { People } from "./people.js";
import { AppsAndTokens, WithTokens } from "./tokens.js";

const PAGES = [
  { id: "tokens", name: "Apps and tokens", view: AppsAndTokens },
  { id: "sign-in", name: "Password and browsers", view: Security },
  { id: "people", name: "People", view: People, needs: "admin" },
];

export const Account = () => html`<${WithTokens} key=${key.value}>${(all) => html`<${Frame} ...${all} />`}<//>`;

function Frame(all) {
  const pages = PAGES.filter((each) => !each.needs || all.me.scopes.includes(each.needs));
  const page = pages.find((each) => each.id === (place.value.path[1] ?? "tokens"));
  const bar = html`<nav class="chips" aria-label="Account">
    ${pages.map((each) => html`<a class="chip" href="/account/${each.id}"
      aria-current=${each === page ? "page" : null}>${each.name}</a>`)}
  </nav>`;
  async function signOut() {
    await send("DELETE", `/access/tokens/${all.me.id}`);
    leave();
  }
  return html`<${Page} title=${all.me.name} name="Account" bar=${bar}
    tools=${html`<${Button} onClick=${signOut}>Sign out<//>`}>
    ${page ? html`<div class="scroller" key=${page.id}><div class="column"><${page.view} ...${all} /></div></div>`
      : html`<${Empty} icon="CircleQuestionMark" title="There is no such page" text="It may be for admins only." />`}
  <//>`;
}

function Security({ me, tokens, reload }) {
  async function change(typed, form) {
    await post("/access/password", { old: typed.old, new: repeated(typed) });
    form.reset();
    toast("Your password is changed.");
    await reload();
  }
  const browsers = tokens.filter((each) => each.kind === "session");
  return html`<${Section} title="Password" text="Changing it signs your other browsers out. Tokens and apps go on working.">
      <div class="panel password"><${Form} action="Change password" onSubmit=${change}>
        <input hidden autocomplete="username" value=${me.name} />
        <${Input} label="Current password" name="old" type="password" autocomplete="current-password" />
        <${NewPassword} label="New password" />
      <//></div>
    <//>
    <${Section} title="Browsers" text="One that is not used for 30 days is signed out."><div class="panel">
      ${browsers.map((each) => html`<${Field} key=${each.id} name=${each.name}
        text="Signed in ${ago(each.created_at)} · Last used ${ago(each.used_at ?? each.created_at)}">
        ${each.id === me.id ? html`<${Tag}>This one<//>` : html`<${Button} label="Sign out ${each.name}"
          onClick=${() => send("DELETE", `/access/tokens/${each.id}`).then(reload)}>Sign out<//>`}
      <//>`)}
    </div><//>`;
}
