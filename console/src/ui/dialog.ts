// A modal form that does one thing.
import { type Child, el } from "./dom";
import { attempt } from "./problems";
import { button, form, problemLine } from "./widgets";
import { t } from "./words";

/** Told what a dialog did. */
export type Done = (outcome: string) => void;

export interface Dialog {
  title: string;
  body: Child;
  confirm: string;
  /** If it throws, the dialog stays open and says why. */
  action: () => Promise<void>;
  onClose?: () => void;
}

export function openDialog(parent: HTMLElement, { title, body, confirm, action, onClose }: Dialog) {
  const problem = problemLine();
  const submit = el("button", { class: "primary" }, confirm);
  // It stays open while it works, or nobody would hear of a failure.
  const isWorking = () => submit.ariaDisabled === "true";
  const close = button(t("rides.close"), () => {
    if (!isWorking()) dialog.close();
  });
  const act = () =>
    attempt(submit, problem, async () => {
      await action();
      dialog.close();
    });
  const content = form({}, act, el("h2", {}, title), body, problem, el("footer", {}, close, submit));
  const dialog = el("dialog", { "aria-label": title }, content);

  dialog.addEventListener("cancel", (event) => {
    if (isWorking()) event.preventDefault();
  });
  dialog.addEventListener("close", () => {
    dialog.remove();
    onClose?.();
  });
  parent.append(dialog);
  dialog.showModal();
}
