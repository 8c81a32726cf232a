// What the doctor last found on the server, and what to do about it.
import type { Finding, ServerHealth } from "../api/types";
import "../styles/server.css";
import { type Child, el, show } from "../ui/dom";
import { formatDateAndTime, formatPickupTime } from "../ui/format";
import { locale } from "../ui/site";
import { badge, type Tone } from "../ui/widgets";
import { t, type WordKey } from "../ui/words";
import en from "../words/en.json";
import type { Page, PageContext } from "./page";

const REFRESH_MS = 10_000;
const TONES: Record<string, Tone> = { SEVERITY_OK: "good", SEVERITY_WARNING: "waiting" };

/** What is between backticks is for the server's terminal. */
const withCode = (text: string): Child =>
  text.split("`").map((part, index) => (index % 2 ? el("code", {}, part) : part));

function localValue(name: string, value: string): string {
  if (name.endsWith("time")) return formatPickupTime(value);
  return name.endsWith("_gb") ? Number(value).toLocaleString(locale) : value;
}

/** For a name that is newer than this page, the server's own English will do. */
function wordsOf(name: string, { values = [] }: Finding, otherwise = ""): string {
  const local = values.map(({ name = "", value = "" }) => [name, localValue(name, value)] as const);
  return name in en.server ? t(`server.${name}` as WordKey, Object.fromEntries(local)) : otherwise;
}

function findingRow(finding: Finding) {
  const { check = "", code = "", severity = "" } = finding;
  const advice = wordsOf(`${code}_advice`, finding, finding.advice);
  return el(
    "li",
    {},
    el("h2", {}, wordsOf(check, finding, check)),
    el("span", {}, badge(wordsOf(severity, finding), TONES[severity] ?? "bad")),
    el(
      "div",
      {},
      el("p", {}, wordsOf(code, finding, finding.summary)),
      advice && el("p", { class: "advice" }, el("b", {}, t("server.whatToDo")), " ", withCode(advice)),
    ),
  );
}

function verdict({ checkTime, stale, findings = [] }: ServerHealth): Child {
  if (!checkTime) return withCode(t("server.unchecked"));
  const time = formatDateAndTime(checkTime);
  if (stale) return withCode(t("server.stale", { time }));
  const count = findings.filter(({ severity }) => severity !== "SEVERITY_OK").length;
  const headline = count === 0 ? t("server.allWell") : t("server.troubles", { count });
  return [el("b", {}, headline), " ", t("server.checked", { time })];
}

export function serverPage({ api, polls, signal }: PageContext): Page {
  const status = el("p", { role: "status" });
  const list = el("ul");
  polls.every(REFRESH_MS, signal, async () => {
    const health = await api.getServerHealth({});
    status.className = health.stale ? "problem" : "";
    show(status, verdict(health));
    show(list, health.findings?.map(findingRow));
  });
  const title = t("server.title");
  return { title, layout: "full", panel: el("div", { class: "server" }, el("h1", {}, title), status, list) };
}
