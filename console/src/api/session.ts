// Signing in and out, for all three pages.
import { removeGate, showInvited, showSignedOut, showWaiting } from "../pages/sign-in";
import { site } from "../ui/site";
import type { WordKey } from "../ui/words";
import { ApiError, Http, newIdempotencyKey, reasonOf } from "./http";
import * as provider from "./provider";
import * as tokens from "./token";
import type { Grant, SignIn } from "./token";

const RETRY_MS = 3000;
const SECRET_IN_ADDRESS = /^#(invite|token)=(.*)$/;

const readInvitation = new Http().method("post", "/v1/public/invitations:read");
const redeemInvitation = new Http().method("post", "/v1/public/invitations:redeem");
const getIdentity = (http: Http) => http.method("get", "/v1/identity")({});

export type Role = "rider" | "driver" | "dispatcher" | "operator";

export interface SignedIn {
  /** Renews its token by itself. */
  http: Http;
  role: Role;
  subject: string;
  /** The subject, for someone who has no name. */
  name: string;
  /** Aborts when the session ends. The signed-out screen then replaces the page. */
  signal: AbortSignal;
  signOut: () => void;
}

/** Why an attempt to sign in came to nothing. */
class Refusal extends Error {
  constructor(
    readonly why: WordKey,
    detail = "",
  ) {
    super(detail);
  }
}

/**
 * Takes a link or a token from the address, or a provider's answer, or else resumes the stored sign-in, which
 * needs no network. With nobody to sign in, it shows the signed-out screen and never resolves.
 */
export async function signedIn({ roles }: { roles: Role[] }): Promise<SignedIn> {
  // A link can also be opened in a tab that already has the page.
  addEventListener("hashchange", () => {
    if (SECRET_IN_ADDRESS.test(location.hash)) location.reload();
  });
  addEventListener("online", tokens.finishLeaving);
  tokens.finishLeaving();
  try {
    const signIn = (await arrive(roles)) ?? tokens.storedSignIn();
    if (signIn) return resume(signIn, roles);
    offerSignIn(roles);
  } catch (error) {
    const refusal = error instanceof Refusal ? error : new Refusal("signIn.refused", detailOf(error));
    offerSignIn(roles, refusal.why, refusal.message);
  }
  return new Promise(() => undefined);
}

/** Tries until Flagfall answers, so that a wall display comes back by itself. It never settles once signed out. */
export async function patiently<Reply>(call: () => Promise<Reply>, signal?: AbortSignal): Promise<Reply> {
  showWaiting();
  while (!signal?.aborted) {
    try {
      return await call();
    } catch (error) {
      if (signal?.aborted) break;
      const isPassing = error instanceof ApiError && (error.httpStatus >= 429 || error.isUnanswered);
      // Someone who is signed in has nothing better to do than wait.
      if (!isPassing && !signal) throw error;
      showWaiting({ hasFailed: true });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  return new Promise(() => undefined);
}

const detailOf = (error: unknown) => (error instanceof Error ? error.message : "");
const forgetAddress = () => history.replaceState(null, "", location.pathname);

function offerSignIn(roles: Role[], why?: WordKey, detail?: string) {
  showSignedOut({ roles, why, detail, toProvider: site.identityProvider && provider.goToProvider });
  addEventListener("storage", ({ key, newValue }) => {
    if (key === tokens.SIGN_IN_KEY && newValue) location.reload();
  });
}

async function arrive(roles: Role[]): Promise<SignIn | undefined> {
  const [, kind, secret = ""] = SECRET_IN_ADDRESS.exec(location.hash) ?? [];
  let signIn: SignIn | undefined;
  if (kind === "invite") signIn = await arriveByLink(secret, roles);
  else if (kind === "token") signIn = await arriveByToken(secret, roles);
  else if (provider.isBackFromProvider()) signIn = await arriveByProvider(roles);
  if (!signIn) return undefined;

  const last = tokens.storedSignIn();
  tokens.store(signIn);
  if (last && signIn.source !== "address") leave(last);
  return signIn;
}

async function arriveByLink(secret: string, roles: Role[]): Promise<SignIn | undefined> {
  try {
    const invited = await patiently(() => readInvitation({ secret }));
    if (!roles.includes(invited.role as Role)) throw new Refusal("signIn.wrongPage");
    await showInvited(invited);
    const request = {
      secret,
      device: navigator.userAgent.slice(0, 250),
      idempotencyKey: newIdempotencyKey(),
    };
    const session = await patiently(() => redeemInvitation(request));
    const grant = tokens.sessionGrant(session, session.sessionSecret);
    return { ...grant, id: session.sessionId, source: "link", identity: session.identity };
  } catch (error) {
    if (!["INVITATION_GONE", "INVALID_FIELD"].includes(reasonOf(error))) throw error;
    // People come back to a page by the message that first brought them.
    if (tokens.storedSignIn()) return undefined;
    throw new Refusal("signIn.linkGone");
  } finally {
    forgetAddress();
  }
}

function arriveByToken(token: string, roles: Role[]) {
  forgetAddress();
  if (!/^[\w.-]+$/.test(token)) throw new Refusal("signIn.refused");
  return identify({ token, renewAt: 0, expireAt: 0 }, "address", roles);
}

async function arriveByProvider(roles: Role[]) {
  showWaiting();
  provider.askAgainAtProvider(true);
  const grant = await provider.redeemProviderCode().catch((error: unknown) => {
    throw new Refusal("signIn.providerFailed", provider.providersComplaint(error));
  });
  const signIn = await identify(grant, "provider", roles);
  provider.askAgainAtProvider(false);
  return signIn;
}

/** Only Flagfall knows whether it believes a token, and which of its claims is the role. */
async function identify(grant: Grant, source: SignIn["source"], roles: Role[]): Promise<SignIn> {
  const http = new Http({
    token: () => Promise.resolve(grant.token),
    refused: (_, error) => Promise.reject(new Refusal(tokens.refusalOf(error), error.message)),
  });
  const identity = await patiently(() => getIdentity(http));
  if (!roles.includes(identity.role as Role)) throw new Refusal("signIn.wrongPage");
  return { ...grant, id: newIdempotencyKey(), source, identity };
}

function leave(signIn: SignIn) {
  if (signIn.source === "link") tokens.leaveLinkSession(signIn);
  if (signIn.source === "provider" && signIn.secret) {
    // The refresh token is forgotten here, whether or not the provider hears.
    provider.revokeAtProvider(signIn.secret).catch(() => undefined);
  }
}

function resume(signIn: SignIn, roles: Role[]): SignedIn {
  const isProviders = signIn.source === "provider";
  const keeper = new tokens.TokenKeeper(
    signIn,
    isProviders ? provider.renewAtProvider : tokens.renewLinkSession,
  );
  const { signal } = keeper;
  const http = new Http(keeper);

  // After the page's own listeners have run, so that none draws over the screen.
  signal.addEventListener("abort", () => setTimeout(() => offerSignIn(roles, signal.reason as WordKey)));
  const followOtherTabs = () => {
    if (keeper.catchUp()) return;
    if (tokens.storedSignIn()) location.reload();
    else keeper.end("signIn.signedOut");
  };
  addEventListener("storage", followOtherTabs, { signal });
  // A name may have changed, and so may a role at the provider.
  getIdentity(http).then(
    (identity) =>
      roles.includes(identity.role as Role) ? keeper.update({ identity }) : keeper.end("signIn.wrongPage"),
    (error: unknown) => {
      if (isProviders && reasonOf(error) === "TOKEN_INVALID") keeper.end("signIn.refused");
    },
  );

  const signOut = () => {
    keeper.end("signIn.signedOut");
    if (isProviders) provider.askAgainAtProvider(true);
    leave(keeper.signIn);
  };
  const { role, subject, displayName } = signIn.identity;
  removeGate();
  return { http, role: role as Role, subject, name: displayName ?? subject, signal, signOut };
}
