// A table of bans, each of which can be lifted.
import type { Ban } from "../../api/types";
import { type Done, openDialog } from "../../ui/dialog";
import { nameOfStaff } from "../../ui/directory";
import { userText } from "../../ui/dom";
import { formatDateAndMinute } from "../../ui/format";
import { driverLink, riderLink } from "../../ui/names";
import { PagedTable } from "../../ui/pager";
import { button } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";
import { liftDialog } from "./dialogs";

/** With a rider, it has only the bans on them and on their number. */
export function banList(context: PageContext, riderId: string | undefined, done: Done): PagedTable {
  const { api } = context;
  // A row is keyed by its ban, so the listener that it keeps through refreshes stays right.
  const cellsOf = (ban: Ban) => [
    ban.riderId ? riderLink(ban.riderId) : userText(ban.phone),
    ban.driverId ? driverLink(ban.driverId) : t("customers.allBookings"),
    userText(ban.note),
    nameOfStaff(ban.operatorId),
    formatDateAndMinute(ban.createTime),
    button(`${t("customers.lift")}…`, () =>
      openDialog(list.element.parentElement ?? document.body, liftDialog(api, ban, done)),
    ),
  ];
  const headings = (["who", "keptFrom", "note", "by", "since", "liftTitle"] as const).map((name) =>
    t(`customers.${name}`),
  );
  const list = new PagedTable(context, headings, async (pageToken) => {
    const { bans = [], nextPageToken } = await api.listBans({ pageToken, riderId });
    const rows = bans.map((ban) => ({ key: ban.banId, cells: cellsOf(ban) }));
    return { rows, nextPageToken, whenEmpty: t(riderId ? "customers.notBanned" : "customers.nobodyBanned") };
  });
  return list;
}
