/* Who may do what. Each of the ride service's blocking methods has a row: its service, its name, its handler
 * without the handle_, the lane that it runs on, and its roles. A handler's call->context is a struct
 * context.
 *
 * SHARED calls run as a cohort, and again if they lose a race. ONLY keeps fields of the request for some
 * roles. A ROUTINE call does not end a doze. */
#pragma once

#include "common/rpc/server.h"

/* clang-format off */
#define RIDE_METHODS(METHOD) \
    METHOD(RIDES,    QuoteFare,         quote_fare,         QUOTES,   RIDER | STAFF, SHARED, \
           ONLY(STAFF, "agreed_price")) \
    METHOD(RIDES,    ListNearbyCars,    list_nearby_cars,   QUOTES,   RIDER | STAFF) \
    METHOD(RIDES,    RequestRide,       request_ride,       BOOKINGS, RIDER | STAFF, SHARED, \
           ONLY(STAFF, "driver_id")) \
    METHOD(RIDES,    ChangeRide,        change_ride,        TRIPS,    RIDER | STAFF, SHARED) \
    METHOD(RIDES,    GetRide,           get_ride,           RECORDS,  RIDER | DRIVER | STAFF) \
    METHOD(RIDES,    ListRides,         list_rides,         RECORDS,  RIDER | DRIVER | STAFF) \
    METHOD(RIDES,    CancelRide,        cancel_ride,        TRIPS,    RIDER | STAFF, SHARED) \
    METHOD(RIDES,    AnswerOffer,       answer_offer,       TRIPS,    DRIVER, SHARED) \
    METHOD(RIDES,    AdvanceRide,       advance_ride,       TRIPS,    DRIVER, SHARED) \
    METHOD(RIDES,    GetRideExtras,     get_ride_extras,    RECORDS,  RIDER | DRIVER | STAFF) \
    METHOD(RIDES,    HailRide,          hail_ride,          BOOKINGS, DRIVER) \
    METHOD(RIDES,    ReadMeter,         read_meter,         RECORDS,  RIDER | DRIVER | STAFF) \
    METHOD(RIDES,    SetAvailability,   set_availability,   TRIPS,    DRIVER | STAFF) \
    \
    METHOD(SERIES,   CreateSeries,      create_series,      QUOTES,   RIDER | STAFF) \
    METHOD(SERIES,   ChangeSeries,      change_series,      QUOTES,   RIDER | STAFF) \
    METHOD(SERIES,   CancelSeries,      cancel_series,      RECORDS,  RIDER | STAFF) \
    METHOD(SERIES,   SkipOccurrences,   skip_occurrences,   RECORDS,  RIDER | STAFF) \
    METHOD(SERIES,   GetSeries,         get_series,         RECORDS,  RIDER | STAFF) \
    METHOD(SERIES,   ListSeries,        list_series,        RECORDS,  RIDER | STAFF, ONLY(STAFF, "rider_id")) \
    METHOD(SERIES,   ListOccurrences,   list_occurrences,   RECORDS,  RIDER | STAFF) \
    \
    METHOD(PAYMENTS, GetReceipt,        get_receipt,        RECORDS,  RIDER | DRIVER | OPERATOR) \
    METHOD(PAYMENTS, TipRide,           tip_ride,           RECORDS,  RIDER | OPERATOR) \
    METHOD(PAYMENTS, ListEarnings,      list_earnings,      RECORDS,  DRIVER | OPERATOR) \
    METHOD(PAYMENTS, GetBalance,        get_balance,        RECORDS,  RIDER | DRIVER | OPERATOR) \
    METHOD(PAYMENTS, GetPayment,        get_payment,        RECORDS,  OPERATOR) \
    METHOD(PAYMENTS, ListPayments,      list_payments,      RECORDS,  OPERATOR) \
    METHOD(PAYMENTS, ChargeRide,        charge_ride,        RECORDS,  OPERATOR) \
    METHOD(PAYMENTS, RefundRide,        refund_ride,        RECORDS,  OPERATOR) \
    METHOD(PAYMENTS, ResolvePayment,    resolve_payment,    RECORDS,  OPERATOR) \
    METHOD(PAYMENTS, RecordSettlement,  record_settlement,  RECORDS,  OPERATOR) \
    METHOD(PAYMENTS, ReverseSettlement, reverse_settlement, RECORDS,  OPERATOR) \
    METHOD(PAYMENTS, ExportStatement,   export_statement,   RECORDS,  OPERATOR) \
    \
    METHOD(BOOKS,    PutAccount,        put_account,        RECORDS,  OPERATOR) \
    METHOD(BOOKS,    GetAccount,        get_account,        RECORDS,  OPERATOR) \
    METHOD(BOOKS,    ListAccounts,      list_accounts,      RECORDS,  RIDER | STAFF, ONLY(OPERATOR, "booker_id")) \
    METHOD(BOOKS,    PutLetterhead,     put_letterhead,     RECORDS,  OPERATOR) \
    METHOD(BOOKS,    GetLetterhead,     get_letterhead,     RECORDS,  OPERATOR) \
    METHOD(BOOKS,    IssueInvoice,      issue_invoice,      TRAILS,   OPERATOR) \
    METHOD(BOOKS,    GetInvoice,        get_invoice,        RECORDS,  OPERATOR) \
    METHOD(BOOKS,    ListInvoices,      list_invoices,      RECORDS,  OPERATOR) \
    METHOD(BOOKS,    ListInvoiceLines,  list_invoice_lines, RECORDS,  OPERATOR) \
    METHOD(BOOKS,    ExportInvoice,     export_invoice,     RECORDS,  OPERATOR) \
    METHOD(BOOKS,    AdjustDriver,      adjust_driver,      RECORDS,  OPERATOR) \
    METHOD(BOOKS,    SetRent,           set_rent,           RECORDS,  OPERATOR) \
    METHOD(BOOKS,    GetDriverStatement, get_driver_statement, RECORDS, DRIVER | OPERATOR) \
    METHOD(BOOKS,    ListBalances,      list_balances,      TRAILS,   OPERATOR) \
    METHOD(BOOKS,    GetReport,         get_report,         TRAILS,   OPERATOR) \
    METHOD(BOOKS,    ExportReport,      export_report,      TRAILS,   OPERATOR) \
    \
    METHOD(PEOPLE,   PutRider,          put_rider,          RECORDS,  RIDER | OPERATOR) \
    METHOD(PEOPLE,   GetRider,          get_rider,          RECORDS,  RIDER | OPERATOR) \
    METHOD(PEOPLE,   ListRiders,        list_riders,        RECORDS,  OPERATOR) \
    METHOD(PEOPLE,   SetRiderCard,      set_rider_card,     RECORDS,  OPERATOR) \
    METHOD(PEOPLE,   SetRiderAccount,   set_rider_account,  RECORDS,  OPERATOR) \
    METHOD(PEOPLE,   SetPayoutAccount,  set_payout_account, RECORDS,  OPERATOR) \
    METHOD(PEOPLE,   GetPayoutAccount,  get_payout_account, RECORDS,  OPERATOR) \
    METHOD(PEOPLE,   RateRide,          rate_ride,          RECORDS,  RIDER | DRIVER) \
    METHOD(PEOPLE,   ErasePerson,       erase_person,       TRAILS,   OPERATOR) \
    \
    METHOD(CASES,    AddRideNote,       add_ride_note,      RECORDS,  STAFF) \
    METHOD(CASES,    ListRideNotes,     list_ride_notes,    RECORDS,  STAFF) \
    METHOD(CASES,    OpenCase,          open_case,          RECORDS,  STAFF) \
    METHOD(CASES,    CloseCase,         close_case,         RECORDS,  STAFF) \
    METHOD(CASES,    ListCases,         list_cases,         RECORDS,  STAFF) \
    METHOD(CASES,    ExportBookings,    export_bookings,    TRAILS,   OPERATOR) \
    \
    METHOD(TRACKERS, MakeTrackerKey,    make_tracker_key,   RECORDS,  DRIVER | OPERATOR) \
    METHOD(TRACKERS, GetTrackerKey,     get_tracker_key,    RECORDS,  DRIVER | OPERATOR) \
    METHOD(TRACKERS, RevokeTrackerKey,  revoke_tracker_key, RECORDS,  DRIVER | OPERATOR) \
    \
    METHOD(SAFETY,   RaiseAlarm,        raise_alarm,        TRIPS,    RIDER | DRIVER, SHARED) \
    METHOD(SAFETY,   PutBan,            put_ban,            RECORDS,  OPERATOR) \
    METHOD(SAFETY,   ListBans,          list_bans,          RECORDS,  OPERATOR) \
    METHOD(SAFETY,   LiftBan,           lift_ban,           RECORDS,  OPERATOR) \
    \
    METHOD(FLEET,    PutDriver,         put_driver,         RECORDS,  OPERATOR) \
    METHOD(FLEET,    GetDriver,         get_driver,         RECORDS,  STAFF) \
    METHOD(FLEET,    ListDrivers,       list_drivers,       RECORDS,  STAFF) \
    METHOD(FLEET,    SearchDrivers,     search_drivers,     RECORDS,  STAFF) \
    METHOD(FLEET,    PutTariff,         put_tariff,         RECORDS,  OPERATOR) \
    METHOD(FLEET,    GetTariff,         get_tariff,         RECORDS,  OPERATOR) \
    METHOD(FLEET,    ListTariffs,       list_tariffs,       RECORDS,  OPERATOR) \
    METHOD(FLEET,    PreviewTariff,     preview_tariff,     RECORDS,  OPERATOR) \
    METHOD(FLEET,    ResolveRide,       resolve_ride,       TRIPS,    STAFF, SHARED, \
           ONLY(OPERATOR, "final_price", "fare_so_far")) \
    METHOD(FLEET,    ExplainRide,       explain_ride,       RECORDS,  STAFF) \
    METHOD(FLEET,    ListRideEvents,    list_ride_events,   RECORDS,  STAFF) \
    METHOD(FLEET,    GetTrail,          get_trail,          TRAILS,   STAFF) \
    METHOD(FLEET,    PromoteRide,       promote_ride,       TRAILS,   OPERATOR) \
    METHOD(FLEET,    ReleaseRide,       release_ride,       TRAILS,   OPERATOR) \
    \
    METHOD(FLEET,    PutZone,           put_zone,           RECORDS,  OPERATOR) \
    METHOD(FLEET,    DeleteZone,        delete_zone,        RECORDS,  OPERATOR) \
    METHOD(FLEET,    GetZone,           get_zone,           RECORDS,  STAFF) \
    METHOD(FLEET,    ListZones,         list_zones,         RECORDS,  STAFF) \
    METHOD(FLEET,    ListRanks,         list_ranks,         RECORDS,  STAFF) \
    METHOD(FLEET,    MoveInRank,        move_in_rank,       RECORDS,  STAFF) \
    \
    METHOD(DESK,     LookUpCaller,      look_up_caller,     RECORDS,  STAFF) \
    METHOD(DESK,     ListCandidates,    list_candidates,    TRAILS,   STAFF) \
    METHOD(DESK,     AssignRide,        assign_ride,        TRIPS,    STAFF) \
    \
    METHOD(LINKS,    GetRideLink,       get_ride_link,      RECORDS,  RIDER | STAFF) \
    METHOD(LINKS,    TextRideLink,      text_ride_link,     RECORDS,  STAFF) \
    METHOD(LINKS,    CancelLinkedRide,  cancel_linked_ride, RECORDS,  NO_TOKEN) \
    METHOD(LINKS,    GetLinkedReceipt,  get_linked_receipt, RECORDS,  NO_TOKEN) \
    METHOD(LINKS,    RateLinkedRide,    rate_linked_ride,   RECORDS,  NO_TOKEN) \
    \
    METHOD(SITE,     GetSite,           get_site,           RECORDS,  NO_TOKEN) \
    \
    METHOD(RIDES,    SearchPlaces,      search_places,      RECORDS,  RIDER | DRIVER | STAFF) \
    METHOD(MAP,      GetMap,            get_map,            RECORDS,  NO_TOKEN) \
    METHOD(MAP,      GetMapTile,        get_map_tile,       TRAILS,   NO_TOKEN) \
    METHOD(MAP,      PutFleetPlace,     put_fleet_place,    RECORDS,  OPERATOR) \
    METHOD(MAP,      ListFleetPlaces,   list_fleet_places,  RECORDS,  OPERATOR) \
    METHOD(MAP,      DeleteFleetPlace,  delete_fleet_place, RECORDS,  OPERATOR) \
    \
    METHOD(OVERVIEW, GetFleet,          get_fleet,          RECORDS,  STAFF) \
    METHOD(OVERVIEW, GetRoadTile,       get_road_tile,      TRAILS,   STAFF) \
    METHOD(OVERVIEW, NameDrivers,       name_drivers,       RECORDS,  STAFF) \
    METHOD(OVERVIEW, ListEtas,          list_etas,          RECORDS,  STAFF) \
    METHOD(OVERVIEW, GetFunnel,         get_funnel,         TRAILS,   STAFF) \
    METHOD(OVERVIEW, GetMarket,         get_market,         TRAILS,   STAFF) \
    METHOD(OVERVIEW, FreezeSurge,       freeze_surge,       RECORDS,  OPERATOR) \
    \
    METHOD(SIGN_IN,  CreateInvitation,  create_invitation,  RECORDS,  OPERATOR) \
    METHOD(SIGN_IN,  ReadInvitation,    read_invitation,    RECORDS,  NO_TOKEN) \
    METHOD(SIGN_IN,  RedeemInvitation,  redeem_invitation,  RECORDS,  NO_TOKEN) \
    METHOD(SIGN_IN,  RenewSession,      renew_session,      RECORDS,  NO_TOKEN) \
    METHOD(SIGN_IN,  SignOut,           sign_out,           RECORDS,  NO_TOKEN) \
    METHOD(SIGN_IN,  GetIdentity,       get_identity,       RECORDS,  RIDER | DRIVER | STAFF) \
    METHOD(SIGN_IN,  ListSessions,      list_sessions,      RECORDS,  OPERATOR) \
    METHOD(SIGN_IN,  EndSessions,       end_sessions,       RECORDS,  OPERATOR) \
    METHOD(SIGN_IN,  PutStaffMember,    put_staff_member,   RECORDS,  OPERATOR) \
    METHOD(SIGN_IN,  RemoveStaffMember, remove_staff_member, RECORDS, OPERATOR) \
    METHOD(SIGN_IN,  ListStaff,         list_staff,         RECORDS,  STAFF) \
    METHOD(SERVER,   GetServerHealth,   get_server_health,  RECORDS,  OPERATOR) \
    \
    METHOD(NOTIFY,   RegisterDevice,    register_device,    RECORDS,  RIDER | DRIVER) \
    METHOD(NOTIFY,   RemoveDevice,      remove_device,      RECORDS,  RIDER | DRIVER) \
    METHOD(NOTIFY,   ListDeadLetters,   list_dead_letters,  RECORDS,  OPERATOR) \
    METHOD(NOTIFY,   RetryDeadLetters,  retry_dead_letters, RECORDS,  OPERATOR) \
    \
    METHOD(DISPATCH, ProposeOffers,     propose_offers,     DISPATCH, MATCHER) \
    METHOD(DISPATCH, GiveUpRides,       give_up_rides,      DISPATCH, MATCHER) \
    \
    METHOD(SESSIONS, OpenSessions,      open_sessions,      SESSIONS, GATEWAY) \
    METHOD(SESSIONS, ReadDrivers,       read_drivers,       SESSIONS, GATEWAY) \
    METHOD(SESSIONS, FindTracker,       find_tracker,       RECORDS,  GATEWAY) \
    METHOD(SESSIONS, ListEndedSignIns,  list_ended_sign_ins, SESSIONS, GATEWAY, ROUTINE) \
    METHOD(SESSIONS, ConfirmReceipts,   confirm_receipts,   TRIPS,    GATEWAY)
/* clang-format on */

#define DECLARE_HANDLER(service, name, handler, ...) enum err handle_##handler(struct rpc_call *call);
RIDE_METHODS(DECLARE_HANDLER)
