// What a ride's link can do. None of it needs a token.
import { Http, reasonOf } from "../api/http";
import type { WatchRideResponse } from "../api/types";

const RETRY_MS = 3000;

const http = new Http();
export const cancelRide = http.method("post", "/v1/public/link:cancel");
export const getReceipt = http.method("post", "/v1/public/link:receipt");
export const rateRide = http.method("post", "/v1/public/link:rate");

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** The answer has a line of JSON for each message. */
async function readLines(response: Response, onLine: (line: string) => void) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop() ?? "";
    lines.forEach(onLine);
  }
  return {};
}

/**
 * Watches until the ride ends, or resolves with false if the link is no good. A phone's connection can die
 * silently, so it is no loss that each call times out: the next begins with the ride as it is.
 */
export async function watchRide(
  code: string,
  onMessage: (message: WatchRideResponse) => void,
  onLost: () => void,
): Promise<boolean> {
  let last: WatchRideResponse | undefined;
  const watch = http.method("post", "/v1/public/link:watch", (response) =>
    readLines(response, (line) => onMessage((last = JSON.parse(line) as WatchRideResponse))),
  );
  for (;;) {
    const [earlier, rested] = [last, pause(RETRY_MS)];
    const reason = await watch({ code }).then(() => "", reasonOf);
    if (last?.ride?.ended) return true;
    if (reason === "LINK_NOT_FOUND") return false;
    if (last === earlier) onLost();
    await rested;
  }
}
