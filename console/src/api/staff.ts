// Staff by name, where the API gives their ids.
import type { Api } from "./api";
import type { StaffMember } from "./types";

export async function allStaff(api: Api, includeRemoved: boolean): Promise<StaffMember[]> {
  const members: StaffMember[] = [];
  let pageToken: string | undefined;
  do {
    const page = await api.listStaff({ includeRemoved, pageToken });
    members.push(...(page.staff ?? []));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return members;
}

/** Someone who has no name is called by their id. */
export async function staffNames(api: Api): Promise<(staffId: string) => string> {
  const names = new Map((await allStaff(api, true)).map((member) => [member.staffId, member.displayName]));
  return (staffId) => names.get(staffId) ?? staffId;
}
