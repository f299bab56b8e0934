/** Whatever a call throws. Its message says what to do. */
export class PensieveError extends Error {
  constructor(message: string) {
    super(message);
    this.name = new.target.name;
  }
}

/** There is no credential to use, or the server no longer takes it. */
export class NotConnectedError extends PensieveError {}

/** No answer, or HTTP 429 or 5xx. Asking again may work. */
export class UnavailableError extends PensieveError {}

/** The server answered with a JSON-RPC error. */
export class RpcError extends PensieveError {
  /** Such as -32602. */
  readonly code: number;
  readonly data: unknown;

  constructor(message: string, code: number, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** -32000: the token may not use tools, tables or files. */
export class MissingScopeError extends RpcError {}

/** -32001: the tool is gone, or this agent has no grant for the method. */
export class ToolNotConnectedError extends RpcError {}

/** -32002: there is no such table, record or file. */
export class MissingError extends RpcError {}

/** -32003: someone else got there first, and nothing was changed. */
export class ConflictError extends RpcError {}

/** -32004: the request or its result is over a limit. */
export class TooLargeError extends RpcError {}

/** -32005: the tool was called, and failed. */
export class ToolFailedError extends RpcError {}

/** -32602: the arguments do not fit the method's schema. */
export class InvalidParamsError extends RpcError {}
