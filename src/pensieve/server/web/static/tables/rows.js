// The rows that are in view, fetched a page at a time. Old ones stay until their page is fresh.
import { useEffect, useMemo, useState } from "../vendor/ui.js";
import { call } from "./calls.js";

const PAGE = 100;
const KEPT_PAGES = 30;

class Rows {
  pages = new Map();
  wanted = [0];
  leaving = new AbortController();

  constructor(query, redraw) {
    Object.assign(this, { query, redraw });
  }

  at(index) {
    return this.pages.get(Math.floor(index / PAGE))?.records[index % PAGE];
  }

  /** Shows a record as it was saved, where it stands now. */
  put(record) {
    for (const page of this.pages.values())
      page.records = page.records.map((each) => (each.id === record.id ? record : each));
    this.redraw({});
  }

  show(first, last) {
    const from = Math.floor(first / PAGE);
    this.wanted = Array.from({ length: Math.floor(last / PAGE) - from + 1 }, (_, at) => from + at);
    this.fetch();
  }

  follow(table) {
    Object.assign(this, { table, error: null });
    this.fetch();
  }

  /** One request at a time, so that dragging the scrollbar asks only for where it stops. */
  async fetch() {
    if (this.isFetching || this.error || !this.table) return;
    this.isFetching = true;
    try {
      while (await this.step()) this.redraw({});
    } catch (error) {
      this.error = error;
    }
    this.isFetching = false;
    if (this.error && !this.leaving.signal.aborted) this.redraw({});
  }

  async step() {
    const { id: tableId, revision, recordCount } = this.table;
    const ask = (method, params) => call(method, { tableId, ...params }, this.leaving.signal);
    const number = this.wanted.find((each) => this.pages.get(each)?.revision !== revision);
    if (number !== undefined) {
      let page = await ask("queryRecords", { ...this.query, offset: number * PAGE, limit: PAGE });
      const records = page.records;
      while (page.nextCursor && records.length < PAGE) {
        page = await ask("queryRecords", { ...this.query, cursor: page.nextCursor, limit: PAGE - records.length });
        records.push(...page.records);
      }
      this.pages.delete(number);
      this.pages.set(number, { records, revision });
      if (this.pages.size > KEPT_PAGES) this.pages.delete(this.pages.keys().next().value);
      this.known = Math.max(this.known ?? 0, number * PAGE + records.length);
      if (!this.query.where) Object.assign(this, { count: recordCount, counted: revision });
      return true;
    }
    if (this.counted === revision) return false;
    Object.assign(this, await ask("countRecords", { where: this.query.where }), { counted: revision });
    return true;
  }
}

export function useRows(table, query) {
  const [, redraw] = useState();
  const rows = useMemo(() => new Rows(query, redraw), [table.id, JSON.stringify(query)]);
  useEffect(() => () => rows.leaving.abort(), [rows]);
  useEffect(() => rows.follow(table), [rows, table]);
  return rows;
}
