// Failures, as an operator reads them.
import { ApiError } from "../api/http";
import { reasonKey, t } from "./words";

/** The API counts stops from 0, and the console from 1. */
const inDeskTerms = (message: string) =>
  message
    .replace(
      /stops\[(\d)\]|^stop (\d)/g,
      (_, listed?: string, bare?: string) => `stop ${Number(listed ?? bare) + 1}`,
    )
    .replace(/^zone\.geojson/, "the outline")
    .replace(/^zone\.zone_id/, "the name")
    .replace("zone.rank and zone.no_pickup", "rank and No pickup")
    .replace(/^pickup_time/, "the pickup time")
    .replace(": leave it out for a ride now", "");

const asSentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, ".");

/** The server's message is in English. A reason's words quote it where it has a name or a figure to add. */
export const describeRefusal = (reason: string, message: string) =>
  t(reasonKey(reason), { detail: asSentence(inDeskTerms(message)) });

export function describeProblem(error: unknown): string {
  if (!(error instanceof ApiError)) return asSentence(error instanceof Error ? error.message : String(error));
  return error.isUnanswered ? t("rides.unanswered") : describeRefusal(error.reason, error.message);
}

/** Runs what a button does, one press at a time, and shows any failure in the problem line. */
export async function attempt(pressed: HTMLElement, problem: HTMLElement, action: () => Promise<void>) {
  // A button that was really disabled would lose the keyboard's focus.
  if (pressed.ariaDisabled === "true") return;
  pressed.ariaDisabled = "true";
  problem.textContent = "";
  try {
    await action();
  } catch (error) {
    problem.textContent = describeProblem(error);
  } finally {
    pressed.ariaDisabled = null;
  }
}
