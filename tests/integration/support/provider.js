// A real OpenID Connect provider on loopback. It prints its issuer, and ends when its input closes.
// Any password will do, and a person's role is their name up to the hyphen.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const client = {
  client_id: "flagfall-pages",
  token_endpoint_auth_method: "none",
  grant_types: ["authorization_code", "refresh_token"],
};

function serve(redirectUris) {
  const provider = new Provider(issuer, {
    clients: [{ ...client, redirect_uris: redirectUris }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    clientBasedCORS: () => true,
    issueRefreshToken: () => true,
    extraTokenClaims: (_, token) => ({ groups: [token.accountId.split("-")[0]] }),
    features: {
      revocation: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: () => ({ scope: "rides", audience: "flagfall", accessTokenFormat: "jwt" }),
      },
    },
  });
  server.removeAllListeners("request").on("request", provider.callback());
}

// The stack needs the provider's address before it has one of its own, so each line of input gives the pages'.
serve([issuer]);
console.log(`ready ${issuer}`);
for await (const line of createInterface({ input: process.stdin })) {
  serve(line.split(" "));
  console.log("ready");
}
process.exit();
