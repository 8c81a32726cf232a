// Signs staff in and out.
import "leaflet/dist/leaflet.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/map.css";
import "./styles/pages.css";
import "./styles/zones.css";
import "./styles/money.css";
import "./styles/prices.css";

import { type Api, apiOver } from "./api/api";
import { type ApiError, Http } from "./api/http";
import { forgetToken, storedToken, storeToken, subjectOf, takeTokenFromAddress } from "./api/token";
import { showConnecting, showSignIn } from "./pages/sign-in";
import { showShell } from "./shell";
import { loadSite } from "./ui/site";

const RETRY_MS = 3000;
const REFUSALS: Record<string, string> = {
  TOKEN_EXPIRED: "This token has expired. Sign in with a new one.",
  ROLE_NOT_ALLOWED: "This token is not an operator's or a dispatcher's. The console is for staff only.",
};

let session = new AbortController();

function restartSession(): AbortSignal {
  session.abort();
  session = new AbortController();
  return session.signal;
}

function signOut(why = "") {
  restartSession();
  forgetToken();
  showSignIn(why, signIn);
}

function signIn(token: string) {
  const operator = subjectOf(token);
  if (operator === null) {
    signOut("This is not a token. A token is three runs of letters and digits, joined by dots.");
    return;
  }
  const signal = restartSession();
  const onRefused = (error: ApiError) => {
    if (!signal.aborted) signOut(REFUSALS[error.reason] ?? `This token was refused: ${error.message}.`);
  };
  storeToken(token);
  showConnecting(undefined, signOut);
  connect(apiOver(new Http(token, onRefused)), operator, signal);
}

/** Tries until Flagfall answers, so that a wall display comes back by itself. */
function connect(api: Api, operator: string, signal: AbortSignal) {
  if (signal.aborted) return;
  api.getFleet({}).then(
    (fleet) => {
      if (!signal.aborted) showShell({ api, fleet, operator, signal, signOut });
    },
    (error: unknown) => {
      if (signal.aborted) return;
      showConnecting(error, signOut);
      setTimeout(() => connect(api, operator, signal), RETRY_MS);
    },
  );
}

await loadSite();

// A signed-in address can also be pasted into a tab that already has the console.
addEventListener("hashchange", () => {
  const token = takeTokenFromAddress();
  if (token !== null) signIn(token);
});

const firstToken = takeTokenFromAddress() ?? storedToken();
if (firstToken === null) signOut();
else signIn(firstToken);
