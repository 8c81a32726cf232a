// The fleet's OpenID Connect provider: the authorization code flow, with PKCE. Flagfall is sent its access tokens.
import * as oauth from "oauth4webapi";
import { site } from "../ui/site";
import { ApiError } from "./http";
import { type Grant, grantOf, type Renew } from "./token";

const ATTEMPT_KEY = "flagfall.provider.attempt";
const HAS_LEFT_KEY = "flagfall.provider.hasLeft";
const TIMEOUT_MS = 15_000;
const UNSTATED_LIFETIME_S = 600;

interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
  /** Where in the page the person was going. */
  hash: string;
}

const redirectUri = () => location.origin + location.pathname;

async function discover() {
  const { issuer = "", clientId = "", scope = "", resource } = site.identityProvider ?? {};
  const url = new URL(issuer);
  const options = {
    signal: () => AbortSignal.timeout(TIMEOUT_MS),
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- the setting allows http only on loopback
    [oauth.allowInsecureRequests]: url.protocol === "http:",
    additionalParameters: (resource ? { resource } : {}) as Record<string, string>,
  };
  const server = await oauth.processDiscoveryResponse(url, await oauth.discoveryRequest(url, options));
  return { server, client: { client_id: clientId }, scope, options };
}

const grantFrom = (answer: oauth.TokenEndpointResponse, lastSecret?: string) =>
  grantOf(answer.access_token, answer.refresh_token ?? lastSecret, answer.expires_in ?? UNSTATED_LIFETIME_S);

export async function goToProvider() {
  const { server, client, scope, options } = await discover();
  const attempt: Attempt = {
    state: oauth.generateRandomState(),
    nonce: oauth.generateRandomNonce(),
    verifier: oauth.generateRandomCodeVerifier(),
    hash: location.hash,
  };
  const url = new URL(server.authorization_endpoint ?? "");
  const parameters = {
    ...client,
    ...options.additionalParameters,
    scope,
    response_type: "code",
    redirect_uri: redirectUri(),
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: "S256",
    // Or the next person at a shared desk would be let in as the last.
    ...(localStorage.getItem(HAS_LEFT_KEY) && { prompt: "login" }),
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  sessionStorage.setItem(ATTEMPT_KEY, JSON.stringify(attempt));
  location.assign(url);
}

export const isBackFromProvider = () =>
  sessionStorage.getItem(ATTEMPT_KEY) !== null && new URLSearchParams(location.search).has("state");

export async function redeemProviderCode(): Promise<Grant> {
  const { state, nonce, verifier, hash } = JSON.parse(sessionStorage.getItem(ATTEMPT_KEY) ?? "") as Attempt;
  const answered = new URLSearchParams(location.search);
  sessionStorage.removeItem(ATTEMPT_KEY);
  history.replaceState(null, "", location.pathname + hash);

  const { server, client, options } = await discover();
  const code = oauth.validateAuthResponse(server, client, answered, state);
  const response = await oauth.authorizationCodeGrantRequest(
    server,
    client,
    oauth.None(),
    code,
    redirectUri(),
    verifier,
    options,
  );
  return grantFrom(
    await oauth.processAuthorizationCodeResponse(server, client, response, { expectedNonce: nonce }),
  );
}

/** The provider's own words, where it gave any. */
export function providersComplaint(error: unknown): string {
  const isRefusal =
    error instanceof oauth.AuthorizationResponseError || error instanceof oauth.ResponseBodyError;
  return isRefusal ? (error.error_description ?? error.error) : String(error);
}

/** The provider will ask who is there, until someone has signed in. */
export function askAgainAtProvider(shouldAsk: boolean) {
  if (shouldAsk) localStorage.setItem(HAS_LEFT_KEY, "yes");
  else localStorage.removeItem(HAS_LEFT_KEY);
}

export const renewAtProvider: Renew = async (secret) => {
  if (!site.identityProvider) return undefined;
  try {
    const { server, client, options } = await discover();
    const response = await oauth.refreshTokenGrantRequest(server, client, oauth.None(), secret, options);
    return grantFrom(await oauth.processRefreshTokenResponse(server, client, response), secret);
  } catch (error) {
    if (error instanceof oauth.ResponseBodyError && error.error === "invalid_grant") return undefined;
    throw new ApiError("the identity provider gave no token", 0);
  }
};

export async function revokeAtProvider(secret: string) {
  const { server, client, options } = await discover();
  if (server.revocation_endpoint)
    await oauth.revocationRequest(server, client, oauth.None(), secret, options);
}
