"""Every method checks its caller's token and role."""

import base64
import time

import grpc
import pytest

from support import refused
from support.api import METHODS, reason_of
from support.apps import User

STAFF = {"dispatcher", "operator"}
USERS = {"rider", "driver", *STAFF}
ROLES = {*USERS, "gateway", "matcher", "ride"}
PUBLIC = {*ROLES}  # And anyone without a token.
ALLOWED = {
    "GetSite": PUBLIC,
    "LookUpCaller ListCandidates AssignRide TextRideLink": STAFF,
    "GetRideLink": {"rider", *STAFF},
    "WatchLinkedRide CancelLinkedRide GetLinkedReceipt RateLinkedRide": PUBLIC,
    "ReportTrackerFix": PUBLIC,
    "Connect ReportLocation AnswerOffer AdvanceRide HailRide": {"driver"},
    "QuoteFare RequestRide ChangeRide CancelRide ListNearbyCars": {"rider", *STAFF},
    "CreateSeries ChangeSeries CancelSeries SkipOccurrences": {"rider", *STAFF},
    "GetSeries ListSeries ListOccurrences": {"rider", *STAFF},
    "GetRide ListRides WatchRide": USERS,
    "GetRideExtras ReadMeter": USERS,
    "PutTariff GetTariff ListTariffs PreviewTariff": {"operator"},
    "SetAvailability": {"driver", *STAFF},
    "GetDriver ListDrivers SearchDrivers ResolveRide ExplainRide ListRideEvents GetTrail": STAFF,
    "PutZone DeleteZone": {"operator"},
    "GetZone ListZones ListRanks MoveInRank": STAFF,
    "GetFleet GetRoadTile GetFunnel GetMarket NameDrivers ListEtas": STAFF,
    "GetMap GetMapTile": PUBLIC,
    "SearchPlaces": USERS,
    "PutFleetPlace ListFleetPlaces DeleteFleetPlace": {"operator"},
    "FreezeSurge GetServerHealth": {"operator"},
    "PutDriver PromoteRide PutBan ListBans LiftBan": {"operator"},
    "TipRide PutRider GetRider": {"rider", "operator"},
    "AddRideNote ListRideNotes OpenCase CloseCase ListCases": STAFF,
    "ListRiders ExportBookings": {"operator"},
    "ListEarnings": {"driver", "operator"},
    "MakeTrackerKey GetTrackerKey RevokeTrackerKey": {"driver", "operator"},
    "GetBalance GetReceipt": {"rider", "driver", "operator"},
    "RateRide RaiseAlarm": {"rider", "driver"},
    "GetPayment ListPayments RefundRide ResolvePayment RecordSettlement ExportStatement": {"operator"},
    "SetRiderAccount ReverseSettlement ChargeRide": {"operator"},
    "PutAccount GetAccount PutLetterhead GetLetterhead AdjustDriver SetRent": {"operator"},
    "IssueInvoice GetInvoice ListInvoices ListInvoiceLines ExportInvoice": {"operator"},
    "ListBalances GetReport ExportReport": {"operator"},
    "ListAccounts": {"rider", *STAFF},
    "GetDriverStatement": {"driver", "operator"},
    "SetRiderCard SetPayoutAccount GetPayoutAccount ErasePerson ReleaseRide": {"operator"},
    "ReadInvitation RedeemInvitation RenewSession SignOut": PUBLIC,
    "CreateInvitation ListSessions EndSessions PutStaffMember RemoveStaffMember": {"operator"},
    "GetIdentity": USERS,
    "ListStaff": STAFF,
    "RegisterDevice RemoveDevice": {"rider", "driver"},
    "ListDeadLetters RetryDeadLetters": {"operator"},
    "ProposeOffers GiveUpRides": {"matcher"},
    "OpenSessions ReadDrivers ConfirmReceipts FindTracker ListEndedSignIns": {"gateway"},
    "Greet": {"gateway", "matcher", "ride"},
    "ReadTrail PromoteTrail ReleaseTrail EraseTrails": {"ride"},
}


def failure_of(user, name):
    """The reason that an empty request is refused with, or None."""
    try:
        reply = getattr(user, name)(iter([]) if name == "Connect" else None, timeout=30)
        if METHODS[name].streams:
            next(reply, None)
    except grpc.RpcError as error:
        return reason_of(error)
    return None


@pytest.mark.parametrize("name", sorted(METHODS))
def test_a_method_admits_only_its_roles(world, name):
    (allowed,) = [roles for names, roles in ALLOWED.items() if name in names.split()]
    refusals = {role: failure_of(world.user(role), name) for role in ROLES}
    if METHODS[name].endpoint == "trail-writer":  # It takes no user's token at all.
        assert {refusals.pop(role) for role in USERS} == {"TOKEN_INVALID"}
    assert {role for role, reason in refusals.items() if reason != "ROLE_NOT_ALLOWED"} == allowed
    assert (failure_of(User(world, "nobody", token=None), name) == "TOKEN_MISSING") == (allowed != PUBLIC)


@pytest.mark.parametrize(
    ("claims", "naming"),
    [
        ({"secret": "another deployment's secret, long enough"}, "signed"),
        ({"iss": "someone else"}, "iss"),
        ({"iss": None}, "iss"),
        ({"aud": "something else"}, "aud"),
        ({"aud": None}, "aud"),
        ({"exp": 1}, "expired"),
        ({"exp": None}, "exp"),
        ({"nbf": 4_000_000_000}, "nbf"),
        ({"sub": None}, "sub"),
        ({"sub": ""}, "sub"),
        ({"sub": "one\0two"}, "sub"),
        ({"sub": "s" * 129}, "sub"),
    ],
)
def test_a_bad_token_is_told_why(world, claims, naming):
    with refused("UNAUTHENTICATED", naming=naming):
        world.rider(**claims).ListRides()


def test_a_token_must_be_signed(world):
    payload = world.token("operator", "someone").split(".")[1]
    unsigned = base64.urlsafe_b64encode(b'{"alg":"none"}').rstrip(b"=").decode()
    for token in (f"{unsigned}.{payload}.", "not a token", world.token("admin", "someone")):
        with refused("UNAUTHENTICATED", "TOKEN_INVALID"):
            User(world, "someone", token).ListRides()


def test_a_token_may_have_several_audiences_and_a_fractional_expiry(world):
    rider = world.rider(aud=["another", world.status["jwt"]["audience"]], exp=time.time() + 600.5)
    assert not rider.ListRides().rides
