// A person's sign-in as the browser keeps it, and its token, which is renewed as it is used.
import type { WordKey } from "../ui/words";
import { ApiError, type Credentials, Http, reasonOf } from "./http";
import type { Identity, SessionToken } from "./types";

const RENEWAL_RETRY_MS = 30_000;
/** Each page has its own, so that one browser can be a desk, a driver and a rider. */
export const SIGN_IN_KEY = `flagfall.signIn.${location.pathname.split("/").at(-2)}`;
const LEAVING_PREFIX = "flagfall.leaving.";

const renewSession = new Http().method("post", "/v1/public/session:renew");
const endSession = new Http().method("post", "/v1/public/session:signOut");

export interface Grant {
  token: string;
  /** What gets another token: a session's secret, or a provider's refresh token. */
  secret?: string;
  /** By this device's clock, right or wrong. */
  renewAt: number;
  expireAt: number;
}

export interface SignIn extends Grant {
  id: string;
  source: "link" | "provider" | "address";
  identity: Identity;
}

/** Gives nothing if the sign-in has ended, and throws if it cannot tell. */
export type Renew = (secret: string) => Promise<Grant | undefined>;

/** Renewing early leaves most of a token's life for the network, or the server, to be away in. */
export function grantOf(token: string, secret: string | undefined, lifetimeS: number): Grant {
  const [now, lifetimeMs] = [Date.now(), lifetimeS * 1000];
  return { token, secret, renewAt: now + lifetimeMs / 4, expireAt: now + lifetimeMs };
}

export const sessionGrant = ({ token, lifetime }: SessionToken, secret: string | undefined) =>
  grantOf(token, secret, parseFloat(lifetime));

export const renewLinkSession: Renew = (sessionSecret) =>
  renewSession({ sessionSecret }).then(
    (renewed) => sessionGrant(renewed, sessionSecret),
    (error: unknown) => {
      if (reasonOf(error) === "SESSION_ENDED") return undefined;
      throw error;
    },
  );

/** A token from the address lasts only as long as its tab. */
const storageOf = ({ source }: SignIn) => (source === "address" ? sessionStorage : localStorage);
const readFrom = (storage: Storage) => JSON.parse(storage.getItem(SIGN_IN_KEY) ?? "null") as SignIn | null;

export const storedSignIn = () => readFrom(sessionStorage) ?? readFrom(localStorage);

export function store(signIn: SignIn) {
  sessionStorage.removeItem(SIGN_IN_KEY);
  storageOf(signIn).setItem(SIGN_IN_KEY, JSON.stringify(signIn));
}

/** A session that is left without a network is ended once there is one. */
export function leaveLinkSession({ id, secret = "" }: SignIn) {
  localStorage.setItem(LEAVING_PREFIX + id, secret);
  finishLeaving();
}

export function finishLeaving() {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(LEAVING_PREFIX))) {
    endSession({ sessionSecret: localStorage.getItem(key) ?? "" }).then(
      () => localStorage.removeItem(key),
      () => undefined,
    );
  }
}

export const refusalOf = (error: unknown): WordKey =>
  reasonOf(error) === "TOKEN_EXPIRED" ? "signIn.expired" : "signIn.refused";

export class TokenKeeper implements Credentials {
  private readonly ending = new AbortController();
  /** Its reason is the words for why the person is signed out. */
  readonly signal = this.ending.signal;
  private renewal?: Promise<void>;
  private replacedAt = -Infinity;

  constructor(
    public signIn: SignIn,
    private readonly renewWith: Renew,
  ) {}

  async token(): Promise<string> {
    const { secret, renewAt, expireAt } = this.signIn;
    if (secret && Date.now() >= renewAt && !this.signal.aborted) {
      this.signIn.renewAt = Math.min(Date.now() + RENEWAL_RETRY_MS, expireAt);
      const renewal = this.renew();
      if (Date.now() >= expireAt) await renewal;
      else renewal.catch(() => undefined);
    }
    if (this.signal.aborted) throw new ApiError("the session has ended", 401, "SESSION_ENDED");
    return this.signIn.token;
  }

  async refused(token: string, error: ApiError) {
    if (token !== this.signIn.token || this.signal.aborted) return;
    if (!this.signIn.secret) {
      this.end(refusalOf(error));
      return;
    }
    // When new tokens are refused too, the settings are at fault, and asking at every call would not help.
    const isRenewedInVain = performance.now() - this.replacedAt < RENEWAL_RETRY_MS;
    if (isRenewedInVain && error.reason !== "SESSION_ENDED") throw error;
    await this.renew();
    this.replacedAt = performance.now();
  }

  /** Takes up what another tab has stored. False if that is no longer this sign-in. */
  catchUp(): boolean {
    const stored = readFrom(storageOf(this.signIn));
    if (stored?.id === this.signIn.id) this.signIn = stored;
    return stored === this.signIn;
  }

  update(changes: Partial<SignIn>) {
    if (this.catchUp()) store((this.signIn = { ...this.signIn, ...changes }));
  }

  end(why: WordKey) {
    if (this.catchUp()) storageOf(this.signIn).removeItem(SIGN_IN_KEY);
    this.ending.abort(why);
  }

  private renew(): Promise<void> {
    const { token, source } = this.signIn;
    const renewUnlessDone = async () => {
      if (!this.catchUp()) this.end("signIn.signedOut");
      if (this.signal.aborted || this.signIn.token !== token) return;
      const grant = await this.renewWith(this.signIn.secret ?? "");
      if (grant) this.update(grant);
      else this.end("signIn.ended");
    };
    // A provider's refresh token may work only once, so tabs take turns.
    const inTurn = async () =>
      source === "provider" ? navigator.locks.request(SIGN_IN_KEY, renewUnlessDone) : renewUnlessDone();
    return (this.renewal ??= inTurn().finally(() => (this.renewal = undefined)));
  }
}
