// Calls to the REST API on the console's own origin, and their errors.
import type { paths, Status } from "./types";

const TIMEOUT_MS = 25_000;

type Query = Record<string, string | number | boolean | string[] | undefined>;
type Verb = "get" | "post" | "put" | "patch" | "delete";
type Json<Message> = { content: { "application/json": Message } };
/** One object holds all of a request: the fields in its path, and those in its query or its body. */
type RequestOf<Operation> = (Operation extends { parameters: { path: infer Fields } } ? Fields : unknown) &
  (Operation extends { requestBody: Json<infer Body> }
    ? Partial<Body>
    : Operation extends { parameters: { query?: infer Fields extends object } }
      ? [Fields] extends [never]
        ? unknown
        : Fields
      : unknown);
type ReplyOf<Operation> = Operation extends { responses: { 200: Json<infer Reply> } } ? Reply : ArrayBuffer;

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if no answer came. */
    readonly httpStatus: number,
    /** Of the ErrorInfo. Empty if the answer was not Flagfall's own. */
    readonly reason = "",
  ) {
    super(message);
  }

  /** The call may or may not have taken effect. The two reasons are flagfall-http's. */
  get isUnanswered(): boolean {
    if (this.reason === "") return this.httpStatus === 0 || this.httpStatus >= 502;
    return this.reason === "SERVICE_UNAVAILABLE" || this.reason === "SERVICE_TIMEOUT";
  }
}

export function reasonOf(error: unknown): string {
  return error instanceof ApiError ? error.reason : "";
}

/** Names the ride that one form books, so that a repeat is harmless. */
export function newIdempotencyKey(): string {
  // randomUUID is missing from pages that are served without TLS.
  return `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
}

export function queryString(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${name}=${encodeURIComponent(value)}`),
  );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

async function errorOf(response: Response): Promise<ApiError> {
  // A load balancer that cannot reach Flagfall answers in words of its own.
  const status = (await response.json().catch(() => ({}))) as Status;
  const reason = status.details?.find((detail) => detail.reason)?.reason;
  return new ApiError(status.message ?? `the server answered ${response.status}`, response.status, reason);
}

/** Where a person's tokens come from. */
export interface Credentials {
  token(): Promise<string>;
  /** Flagfall has refused a token. It throws unless another is worth trying. */
  refused(token: string, error: ApiError): Promise<void>;
}

export class Http {
  /** Without credentials, only the routes under /v1/public/ answer. */
  constructor(private readonly credentials?: Credentials) {}

  /** A function that calls the method at this route. A reply is JSON, unless `read` says otherwise. */
  method<V extends Verb, Path extends keyof paths>(
    verb: paths[Path][V] extends undefined ? never : V,
    route: Path,
    read = (response: Response) => response.json() as Promise<ReplyOf<paths[Path][V]>>,
  ) {
    return (request: RequestOf<paths[Path][V]>, besideBody: Query = {}) => {
      const fields = { ...(request as Query) };
      const path = route.replace(/\{(\w+)\}/g, (_, name: string) => {
        const value = String(fields[name]);
        fields[name] = undefined;
        return encodeURIComponent(value);
      });
      const method = verb.toUpperCase();
      return verb === "get" || verb === "delete"
        ? this.call(path + queryString(fields), { method }, read)
        : this.call(path + queryString(besideBody), { method, body: JSON.stringify(fields) }, read);
    };
  }

  private async call<Reply>(path: string, init: RequestInit, read: (response: Response) => Promise<Reply>) {
    if (!this.credentials) return send(path, init, read);
    const token = await this.credentials.token();
    try {
      return await send(path, init, read, token);
    } catch (error) {
      // Something between here and Flagfall can answer 401 too, but gives no reason.
      if (!(error instanceof ApiError && error.httpStatus === 401 && error.reason)) throw error;
      await this.credentials.refused(token, error);
      return send(path, init, read, await this.credentials.token());
    }
  }
}

async function send<Reply>(
  path: string,
  init: RequestInit,
  read: (response: Response) => Promise<Reply>,
  token?: string,
) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  let response: Response;
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    response = await fetch(`..${path}`, { signal, ...init, headers, cache: "no-store" });
    if (response.ok) return await read(response);
  } catch {
    throw new ApiError("no answer came", 0);
  }
  throw await errorOf(response);
}
