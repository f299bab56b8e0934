// The workspace's tables: the list of them, or the one that the address names.
import { html, useState } from "../vendor/ui.js";
import { counted } from "../lib/format.js";
import { usePoll } from "../lib/poll.js";
import { go, place, useTypedParameter } from "../lib/router.js";
import { Button, FilterBox } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { useTitle } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { useCall } from "./calls.js";
import { TableForm } from "./dialogs.js";
import { ImportButton } from "./importing.js";
import { Table } from "./table.js";

const addressOf = (table) => `/workspace/tables/${table.id}`;

export function Tables() {
  const id = place.value.path[2];
  return id ? html`<${One} key=${id} id=${id} />` : html`<${All} />`;
}

function One({ id }) {
  const found = useCall("getTable", { tableId: id });
  usePoll(found.reload, 3);
  return html`<${Loaded} from=${found}>${({ table }) => html`<${Table} table=${table} reload=${found.reload} />`}<//>`;
}

function All() {
  const found = useCall("listTables", {});
  const [words, setWords] = useTypedParameter("q");
  const [isMaking, setMaking] = useState(false);
  usePoll(found.reload);
  useTitle("Tables");
  function list({ tables }) {
    const shown = tables.filter((each) => `${each.name} ${each.description}`.toLowerCase().includes(words.trim().toLowerCase()));
    if (!tables.length) return html`<${Empty} icon="Table" title="No tables yet"
      text="Agents leave their results here for you to read. You can also import a CSV file or a workbook." />`;
    if (!shown.length) return html`<${Empty} icon="Search" title="No table matches" />`;
    return html`<div class="scroller"><ul class="table-list">${shown.map(line)}</ul></div>`;
  }
  return html`<div class="page-bar table-tools">
      <${FilterBox} label="Find a table" value=${words} onInput=${setWords} />
      <span class="grow" />
      <${ImportButton} onDone=${(table) => go(addressOf(table))} />
      <${Button} icon="Plus" kind="primary" onClick=${() => setMaking(true)}>New table<//>
    </div>
    <${Loaded} from=${found}>${list}<//>
    ${isMaking && html`<${TableForm} onClose=${() => setMaking(false)} />`}`;
}

const line = (table) => html`<li key=${table.id}><a href=${addressOf(table)}>
  <${Icon} name="Table" tone="dim" />
  <span class="grow">
    <strong class="cut" dir="auto">${table.name}</strong>
    <span class="cut dim" dir="auto">${table.description || table.fields.map((each) => each.label).join(" · ")}</span>
  </span>
  <span class="dim table-size">
    <span>${counted(table.recordCount, "record")}</span>
    <span class="cut">${table.createdBy} · <${Time} at=${table.updatedAt} /></span>
  </span>
</a></li>`;
