// For operators: the tariff in force, a new version with its preview, and the earlier ones.
import { reasonOf } from "../../api/http";
import type { Tariff } from "../../api/types";
import { nameOfStaff } from "../../ui/directory";
import { el, show } from "../../ui/dom";
import { formatDateAndTime } from "../../ui/format";
import { attempt } from "../../ui/problems";
import { badge, button, emptyNote, form, problemLine, section, table } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { Page, PageContext } from "../page";
import { Draft } from "./draft";
import { comparisonOf, SampleFields } from "./samples";
import { pricesTabs } from "./tabs";

const REFRESH_MS = 5000;

const authorOf = ({ source, authorId }: Tariff) =>
  authorId
    ? nameOfStaff(authorId)
    : source === "TARIFF_SOURCE_FILE"
      ? t("prices.fromFile")
      : t("prices.builtIn");

export function pricesPage({ api, fleet, map, polls, signal }: PageContext): Page {
  const outcome = el("p", { class: "outcome", role: "status" });
  const problem = problemLine();
  const [comparison, versions] = [
    el("div", { class: "comparison" }),
    el("div", {}, emptyNote(t("common.loading"))),
  ];
  const samples = new SampleFields(map.serverNowMs());
  const previewButton = el("button", {}, t("prices.preview"));
  const publishButton = button(
    t("prices.publish"),
    () => void attempt(publishButton, problem, publish),
    "primary",
  );
  /** The version that was in force when the draft was begun. */
  let base: string | undefined;
  let edits = 0;

  // Only what has been previewed can be published.
  function edited() {
    edits += 1;
    publishButton.disabled = true;
    show(comparison, emptyNote(t("prices.previewFirst")));
  }
  const draft = new Draft(edited);
  samples.element.addEventListener("input", edited);
  edited();

  async function preview() {
    const [editsBefore, trips] = [edits, samples.read(draft.vehicleTypes)];
    outcome.textContent = "";
    const reply = await api.previewTariff({ json: draft.json.value, trips });
    if (edits !== editsBefore) return;
    show(comparison, comparisonOf(trips, reply));
    publishButton.disabled = false;
  }

  async function publish() {
    const { version } = await api
      .putTariff({ json: draft.json.value, expectedVersion: base })
      .catch((error: unknown) => {
        if (reasonOf(error) !== "TARIFF_CHANGED") throw error;
        throw new Error(t("prices.changedMeanwhile"));
      });
    base = version;
    edited();
    outcome.textContent = t("prices.published", { version });
    poll.now();
    Object.assign(fleet, await api.getFleet({})); // Its currency and vehicle types.
  }

  let newest: string | undefined;
  async function open(version: string | undefined) {
    const { json = "" } = await api.getTariff({ version });
    base = newest;
    draft.fill(json);
  }

  // A row is keyed by its version, so the listener that it keeps through refreshes stays right.
  function rowOf(tariff: Tariff) {
    const opener = button(t("prices.open"), () => void attempt(opener, problem, () => open(tariff.version)));
    const number = [`${tariff.version} `, tariff.version === newest && badge(t("prices.inForce"), "good")];
    return {
      key: tariff.version,
      cells: [number, formatDateAndTime(tariff.createTime), authorOf(tariff), opener],
    };
  }

  const poll = polls.every(REFRESH_MS, signal, async () => {
    const { tariffs = [] } = await api.listTariffs({});
    newest = tariffs[0]?.version;
    show(
      versions,
      table(
        [t("prices.version"), t("prices.since"), t("prices.by"), t("prices.startFrom")],
        tariffs.map(rowOf),
      ),
    );
    if (base === undefined) await open(newest);
  });

  const note = el("small", {}, t("prices.wholeTerms"));
  const editor = form(
    { class: "tariff" },
    () => attempt(previewButton, problem, preview),
    el(
      "div",
      {},
      section(t("prices.usualRates"), draft.amounts),
      section(t("prices.whole"), [note, draft.json]),
    ),
    el(
      "div",
      {},
      section(
        t("prices.preview"),
        [samples.element, problem, comparison],
        el("div", { class: "actions" }, previewButton, publishButton),
      ),
      section(t("prices.versions"), versions),
    ),
  );
  const header = el("header", {}, el("h1", {}, t("prices.title")), pricesTabs("prices", fleet));
  return {
    title: t("prices.tariff"),
    layout: "full",
    panel: el("div", { class: "listing" }, header, outcome, editor),
  };
}
