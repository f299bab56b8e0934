// The people on a team's server, for its admins.
import { html, useState } from "../vendor/ui.js";
import { post, send } from "../lib/api.js";
import { ago, moment } from "../lib/format.js";
import { usePoll } from "../lib/poll.js";
import { useResource } from "../lib/resource.js";
import { Button, Select, Tag } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { Field, Section } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { Confirm, Form, Input, ShownOnce } from "./parts.js";

const ROLES = [["member", "Member"], ["admin", "Admin"]];

export function People({ me }) {
  const team = useResource("/access/accounts");
  const [dialog, setDialog] = useState(null);
  usePoll(team.reload, 10);
  const close = () => setDialog(null);
  const show = (title, text, { link, expires_at }) => setDialog(html`<${ShownOnce} title=${title} secret=${link}
    text="${text} It works once, until ${moment(expires_at)}." label="Copy the link" onClose=${close} />`);
  async function change(person, changes) {
    await send("PATCH", "/access/accounts", { account: person.id, ...changes });
    // What this page may show has changed too.
    if (person.id === me.owner) return location.assign("/account");
    await team.reload();
  }
  async function invite(asked) {
    show("The invitation", "Send this link to them.", await post("/access/invitations", asked));
    team.reload();
  }
  async function reset(person) {
    const link = await post("/access/accounts/reset", { account: person.id });
    show(`A reset link for ${person.name}`, "Whoever opens it can set their password.", link);
  }
  const disable = (person) => setDialog(html`<${Confirm} title="Disable ${person.name}?" action="Disable"
    text="They are signed out, and their tokens, apps and agents stop until you enable them again."
    onConfirm=${() => change(person, { disabled: true })} onClose=${close} />`);
  const named = (person) => html`<bdi>${person.name}</bdi>
    ${person.id === me.owner && html`<${Tag}>You<//>`}${person.disabled && html`<${Tag} tone="bad">Disabled<//>`}`;
  return html`<${Loaded} from=${team}>${({ accounts, invitations }) => html`
    <${Section} title="People" text="Admins manage people, and everyone's tokens and tools."
      tools=${html`<${Button} icon="Plus"
        onClick=${() => setDialog(html`<${Invite} onSubmit=${invite} onClose=${close} />`)}>Invite<//>`}>
      <div class="panel members">
        ${accounts.map((each) => html`<${Field} key=${each.id} name=${named(each)} text="Joined ${ago(each.created_at)}">
          <div class="buttons">${each.disabled
            ? html`<${Button} label="Enable ${each.name}" onClick=${() => change(each, { disabled: false })}>Enable<//>`
            : html`<${Select} label="Role of ${each.name}" value=${each.role} options=${ROLES}
                onChange=${(role) => change(each, { role })} />
              <${Button} label="Reset link for ${each.name}" onClick=${() => reset(each)}>Reset link<//>
              <${Button} label="Disable ${each.name}" onClick=${() => disable(each)}>Disable<//>`}</div>
        <//>`)}
      </div>
    <//>
    ${invitations.length > 0 && html`<${Section} title="Open invitations"><div class="panel">
      ${invitations.map((each) => html`<${Field} key=${each.id} name=${html`<bdi>${each.note || "Someone"}</bdi>`}
        text="As ${each.role}, until ${moment(each.expires_at)}">
        <${Button} onClick=${() => send("DELETE", `/access/invitations/${each.id}`).then(team.reload)}>Withdraw<//>
      <//>`)}
    </div><//>`}`}<//>${dialog}`;
}

function Invite({ onSubmit, onClose }) {
  const [role, setRole] = useState("member");
  return html`<${Dialog} title="Invite someone" onClose=${onClose}>
    <${Form} action="Make the link" onSubmit=${({ note }) => onSubmit({ note, role })}
      beside=${html`<${Button} onClick=${onClose}>Cancel<//>`}>
      <${Input} label="Whom it is for" name="note" required=${false} maxlength="64" data-first autocomplete="off"
        hint="A note for admins. They choose their own name." />
      <div class="row"><strong>Role</strong>
        <${Select} label="Role" value=${role} options=${ROLES} onChange=${setRole} /></div>
    <//>
  <//>`;
}
