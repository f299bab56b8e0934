import { invoke } from "./transport.js";

export * from "./errors.js";

export const Connector = {
  /** Return a service's client, as in `Connector.create(Tables)`. It connects at its first call. */
  create<Client>(service: { bind(call: typeof invoke): Client }): Client {
    return service.bind(invoke);
  },
};
