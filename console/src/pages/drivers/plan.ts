// What each row of a sheet would do to the register.
import type { Driver } from "../../api/types";
import { t } from "../../ui/words";
import { type Changes, changesTo } from "./fields";
import { fold, type SheetRow } from "./sheet";

export interface PlannedRow extends SheetRow {
  /** The record that it is about, if there is one. */
  driver?: Driver;
  changes: Changes;
  verdict: "wrong" | "new" | "changed" | "same";
}

type Key = "licenceNumber" | "displayName" | "callSign";

class Register {
  private readonly byId: Map<string, Driver>;
  private readonly byKey: Record<Key, Map<string, Driver[]>>;

  constructor(drivers: Driver[]) {
    const by = (key: Key) => Map.groupBy(drivers, (driver) => fold(driver[key]));
    this.byId = new Map(drivers.map((driver) => [driver.driverId, driver]));
    this.byKey = {
      licenceNumber: by("licenceNumber"),
      displayName: by("displayName"),
      callSign: by("callSign"),
    };
  }

  /** Throws unless it is sure, since a record carries its driver's money and sign-ins. */
  find(values: Changes): Driver | undefined {
    const sharing = (key: Key) => (fold(values[key]) && this.byKey[key].get(fold(values[key]))) || [];
    const agrees = (driver: Driver, key: Key | "phone") =>
      fold(values[key]) && fold(values[key]) === fold(driver[key]);
    const licensed = sharing("licenceNumber");
    if (values.driverId) {
      const driver = this.byId.get(values.driverId);
      const [holder] = licensed;
      if (holder && !licensed.some((each) => each === driver))
        throw new Error(t("drivers.licenceTaken", { name: holder.displayName ?? holder.driverId }));
      return driver;
    }
    if (licensed.length === 1) return licensed[0];

    // A call sign passes from one driver to the next, so it decides only for a row that names nobody.
    const alike = values.displayName ? sharing("displayName") : sharing("callSign");
    const sure = alike.filter(
      (driver) => agrees(driver, "phone") || (values.displayName && agrees(driver, "callSign")),
    );
    if (sure.length === 1) return sure[0];
    if (alike.length > 1 || licensed.length > 1 || (values.licenceNumber && alike[0]?.licenceNumber))
      throw new Error(t("drivers.whichDriver"));
    return alike[0];
  }
}

export function planImport(rows: SheetRow[], drivers: Driver[]): PlannedRow[] {
  const register = new Register(drivers);
  const firstRows = new Map<string, number>();
  return rows.map((row) => {
    const { values, number } = row;
    const problems = [...row.problems];
    let driver: Driver | undefined;
    try {
      driver = register.find(values);
    } catch (error) {
      problems.push((error as Error).message);
    }
    if (!driver && !values.displayName && problems.length === 0) problems.push(t("drivers.needsName"));

    const id = driver?.driverId ?? values.driverId;
    const licence = fold(values.licenceNumber);
    const keys = [id && `id ${id}`, licence && `licence ${licence}`].filter((key): key is string =>
      Boolean(key),
    );
    if (keys.length === 0 && values.displayName)
      keys.push(`name ${fold(values.displayName)} ${fold(values.callSign)}`);
    const earlier = keys.map((key) => firstRows.get(key)).find(Boolean);
    if (earlier) problems.push(t("drivers.twice", { row: earlier }));
    else for (const key of keys) firstRows.set(key, number);

    const changes = changesTo(driver, values);
    const effect = !driver ? "new" : Object.keys(changes).length > 0 ? "changed" : "same";
    return { number, values, problems, driver, changes, verdict: problems.length > 0 ? "wrong" : effect };
  });
}
