// The passenger's link to their ride, to copy or to text.
import type { Api } from "../../api/api";
import type { Ride } from "../../api/types";
import type { Dialog, Done } from "../../ui/dialog";
import { el, show } from "../../ui/dom";
import { attempt, describeProblem } from "../../ui/problems";
import { button, field, problemLine, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";

export function linkDialog(api: Api, { rideId }: Ride, done: Done): Dialog {
  const [address, problem] = [textInput({ readonly: true }), problemLine()];
  const send = async () => {
    await api.textRideLink({ rideId });
    done(t("rides.linkTexted"));
    address.closest("dialog")?.close();
  };
  const text = button(t("rides.textLink"), () => void attempt(text, problem, send));
  text.hidden = true;
  const loaded = api.getRideLink({ rideId }).then(({ url = "", canText }) => {
    address.value = new URL(url, location.href).href;
    text.hidden = !canText;
  });
  loaded.catch((error: unknown) => show(problem, describeProblem(error)));
  return {
    title: t("rides.linkTitle"),
    body: [el("p", {}, t("rides.linkTerms")), field(t("rides.link"), address), text, problem],
    confirm: t("rides.copy"),
    action: async () => {
      await loaded;
      address.select();
      // A page that is served without TLS has no clipboard.
      if (!isSecureContext) throw new Error(t("rides.copyByKeys"));
      await navigator.clipboard.writeText(address.value);
      done(t("rides.linkCopied"));
    },
  };
}
