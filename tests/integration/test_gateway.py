"""The location gateway, as two replicas. The tests play the matcher, so that they choose who is asked."""

import itertools
import math
import signal
import time
from types import SimpleNamespace

import grpc
import pytest

from support import DriverApp, Point, pb, reason_of, refused, stays_true, wait_until
from support.gateway import (
    PingLog,
    StallingProxy,
    await_sighting,
    gateways_holding,
    late_ping,
    offer_ride,
    phone_time,
    sighting,
    start_ride,
)

PARTITIONS = 3
RECEIPT_WINDOW_S = 3
BUFFER_BYTES = 100_000
HOUR_S = 3600
TEN_YEARS_S = 10 * 365 * 24 * HOUR_S


@pytest.fixture(scope="module")
def stack(start_module_stack):
    return start_module_stack(
        own_kafka=True,
        replicas=2,
        without=["matching", "trail-writer"],
        KAFKA_PARTITIONS=PARTITIONS,
        PING_BUFFER_BYTES=BUFFER_BYTES,
        OFFER_WINDOW_MS=30_000,
        RECEIPT_WINDOW_MS=RECEIPT_WINDOW_S * 1000,
        DISPATCH_DEADLINE_MS=60_000,
        DRIVER_SILENCE_MS=120_000,
    )


@pytest.fixture(scope="module")
def log(stack):
    log = PingLog(stack, PARTITIONS)
    yield log
    log.close()


def connect_through(channel, app):
    """Opens the app's stream on a channel of the test's own."""
    stack, app.stack = app.stack, SimpleNamespace(channel=lambda *_: channel)
    app.connect().stack = stack
    wait_until(lambda: app.states, "a first state")
    return app


@pytest.fixture(scope="module", autouse=True)
def slow(stack):
    """Drivers to whom something happens after half a minute. They wait while the other tests run."""
    parked, quiet, stalled, polling, unheard = (
        stack.driver_app(Point.anywhere(seed=f"slow {i}"), pinging=i in (0, 2)) for i in range(5)
    )
    parked.connect()
    polling.ReportLocation(ping=late_ping(1, polling.position, time.time() + TEN_YEARS_S))
    await_sighting(polling)

    options = {"grpc.enable_http_proxy": 0, "grpc.use_local_subchannel_pool": 1}
    # The shortest period that the manual allows.
    keepalive = {"grpc.keepalive_time_ms": 5000, "grpc.http2.max_pings_without_data": 0}
    proxy = StallingProxy(stack.endpoints["gateway"])
    with (
        grpc.insecure_channel(stack.endpoints["gateway"], list((options | keepalive).items())) as kept_alive,
        grpc.insecure_channel(proxy.address, list(options.items())) as proxied,
    ):
        connect_through(kept_alive, quiet)
        connect_through(proxied, stalled)
        assert gateways_holding(stalled) == gateways_holding(polling) == 1
        proxy.stall()
        yield SimpleNamespace(parked=parked, quiet=quiet, stalled=stalled, polling=polling, unheard=unheard)
    proxy.close()


def interval_s(state):
    return state.ping_interval.ToSeconds()


def reasons(refusals):
    return [(refusal.sequence, refusal.reason) for refusal in refusals]


def await_refusals(driver, count):
    wait_until(lambda: len(driver.refusals) >= count, f"{count} refusals")
    return reasons(driver.refusals)


def counted(stack, series):
    return stack.metrics("location-gateway").get(f"flagfall_{series}", 0)


# Who may connect


@pytest.mark.parametrize("role", ["rider", "operator", "gateway", "matcher"])
def test_only_drivers_may_call(stack, role):
    with refused("PERMISSION_DENIED", "ROLE_NOT_ALLOWED"):
        next(stack.user(role).Connect(iter([])))
    with refused("PERMISSION_DENIED", "ROLE_NOT_ALLOWED"):
        stack.user(role).ReportLocation()


def test_an_unregistered_driver_is_refused_and_leaves_no_trace(stack, log, here):
    stranger = stack.user("driver")
    ping = pb.Ping(sequence=1, location=here.lat_lng)
    with refused("PERMISSION_DENIED", "DRIVER_NOT_REGISTERED", naming=stranger.id):
        next(stranger.Connect(iter([pb.ConnectRequest(ping=ping)])))
    with refused("PERMISSION_DENIED", "DRIVER_NOT_REGISTERED"):
        stranger.ReportLocation(ping=ping)
    assert stack.operator().drivers_near(here, include_busy=True) == []

    stack.operator().PutDriver(driver=pb.Driver(driver_id=stranger.id))
    stranger.ReportLocation(ping=pb.Ping(sequence=2, location=here.lat_lng))
    assert not log.await_fix(stranger, 2).ride_unknown
    assert [fix.sequence for fix in log.of(stranger) if not fix.ride_unknown] == [2]


def test_a_stream_ends_with_its_token(stack, here):
    driver = stack.driver_app(here)
    driver.token = stack.token("driver", driver.id, exp=int(time.time()) + 2)
    assert driver.connect().inbox.await_end() == "UNAUTHENTICATED"
    assert reason_of(driver.inbox.call) == "TOKEN_EXPIRED"


@pytest.mark.parametrize("replica", [0, 1])
def test_a_newer_stream_replaces_the_older(stack, here, replica):
    old = stack.driver(here)
    new = DriverApp(
        stack, old.id, old.token, here.moved(north_m=500), replica=replica, pinging=False
    ).connect()
    new.ping()
    assert old.inbox.await_end() == "ABORTED"
    assert reason_of(old.inbox.call) == "STREAM_REPLACED"

    await_sighting(new, lambda seen: new.position.distance_m(seen.location) < 1)
    stays_true(lambda: sighting(new), 0.3, "the new stream's record")
    new.disconnect()
    wait_until(lambda: not sighting(new), "both records to leave the index", 20)


def test_a_client_that_stops_sending_gets_its_answers_and_an_end(stack, here):
    pings = [pb.ConnectRequest(ping=pb.Ping(sequence=1))]
    state, refusal = stack.driver_app(here).Connect(iter(pings), timeout=30)
    assert (state.state.availability, interval_s(state.state)) == (pb.AVAILABILITY_AVAILABLE, 4)
    assert reasons([refusal.ping_refusal]) == [(1, "NO_LOCATION")]


# Pings


def test_bad_pings_are_refused_and_counted_and_the_stream_stays_open(stack, log, here):
    def counts():
        return [counted(stack, f'pings_refused_total{{reason="{why}"}}') for why in ("NO_LOCATION", "JUMP")]

    unplaced, jumps = counts()
    driver = stack.driver(here, pinging=False)
    driver.ping(location=pb.LatLng())
    driver.ping(location=None)
    driver.ping(location=here.moved(east_m=9000).lat_lng)
    driver.ping(sequence=1)
    driver.move_to(here.moved(north_m=22))

    expected = [(2, "NO_LOCATION"), (3, "NO_LOCATION"), (4, "JUMP"), (1, "OUT_OF_ORDER")]
    assert await_refusals(driver, 4) == expected
    await_sighting(driver, lambda seen: driver.position.distance_m(seen.location) < 1)
    log.await_fix(driver, 6)
    assert [fix.sequence for fix in log.of(driver)] == [1, 6]
    assert counts() == [unplaced + 2, jumps + 1]


def test_a_position_that_the_phone_disowns_is_refused(stack, log, here):
    def ping(sequence, **readings):
        readings = {name: {"value": value} for name, value in readings.items()}
        return pb.Ping(sequence=sequence, location=here.lat_lng, fix_time=phone_time(time.time()), **readings)

    driver = stack.driver_app(here, pinging=False).connect()
    driver.send(ping=ping(1, accuracy_meters=-1))
    assert await_refusals(driver, 1) == [(1, "INVALID_ACCURACY")]
    backlog = pb.Backlog(pings=[ping(3, accuracy_meters=-0.5), ping(4, accuracy_meters=3000)])
    reply = driver.ReportLocation(ping=ping(2, accuracy_meters=-1), backlog=backlog)
    assert reasons(reply.ping_refusals) == [
        (2, "INVALID_ACCURACY"),
        (3, "INVALID_ACCURACY"),
        (4, "TOO_COARSE"),
    ]
    stays_true(lambda: not sighting(driver), 0.3, "the car's absence")

    driver.send(ping=ping(5, heading_degrees=-1, speed_meters_per_second=-1))
    assert not await_sighting(driver).HasField("heading_degrees")
    log.await_fix(driver, 5)
    assert [fix.sequence for fix in log.of(driver)] == [5]


def test_a_coarse_fix_keeps_a_driver_alive_and_moves_nothing(stack, log, here):
    driver = stack.driver(here, pinging=False)
    rider, ride = start_ride(driver)
    watch = rider.watch(ride)
    first = wait_until(lambda: watch.all("driver_position"), "a first position")[0].time.ToMilliseconds()
    for _ in range(4):  # Three jumps in a row would be believed.
        driver.ping(location=here.moved(east_m=1500).lat_lng, accuracy_meters={"value": 3000})

    # The ride's channel and its key, which the timer of a driver's silence reads, get the same message.
    wait_until(lambda: watch.all("driver_position")[-1].time.ToMilliseconds() > first, "a sign of life")
    seen = await_sighting(driver, lambda seen: seen.time.ToMilliseconds() > first)
    assert all(here.distance_m(each.location) < 1 for each in [seen, *watch.all("driver_position")])
    last = log.await_fix(driver, driver.ping()).sequence
    assert [fix.sequence for fix in log.of(driver)] == [1, last]
    assert not driver.refusals


def test_three_bad_pings_do_not_spoil_99_good_ones(stack, log, here):
    drivers = [stack.driver_app(here.moved(north_m=i), f"crowd-{i}", pinging=False) for i in range(102)]
    bad = [(-122.28, 37.78), (math.nan, 37.78), (37.78, math.inf)]
    for driver, position in zip(drivers[50:53], bad, strict=True):
        driver.position = Point(*position)
    good = drivers[:50] + drivers[53:]
    for driver in drivers:
        driver.connect()
    wait_until(lambda: all(driver.states for driver in drivers), "every state")
    for driver in drivers:
        driver.ping()

    assert [await_refusals(driver, 1) for driver in drivers[50:53]] == [[(1, "INVALID_LOCATION")]] * 3
    operator = stack.operator()
    wait_until(lambda: set(operator.drivers_near(here, limit=200)) == {d.id for d in good}, "99 in the index")
    wait_until(lambda: all(log.of(driver) for driver in good), "99 in Kafka")
    assert log.largest_batch > 1
    assert set.union(*(log.partitions[driver.id] for driver in good)) == set(range(PARTITIONS))
    for driver in drivers:
        driver.disconnect()


# The hashes are from the test of murmur2 in Kafka's Java client.
@pytest.mark.parametrize(
    ("driver_id", "murmur2"), [("21", -973932308), ("foobar", -790332482), ("abc", 479470107)]
)
def test_a_driver_has_the_partition_that_kafka_gives_that_key(stack, log, here, driver_id, murmur2):
    driver = stack.driver_app(here, driver_id)
    driver.ReportLocation(ping=pb.Ping(sequence=1, location=here.lat_lng, heading_degrees={"value": 90}))
    fix = log.await_fix(driver, 1)
    assert (fix.heading_degrees, fix.accuracy_meters) == (90, -1)
    assert log.partitions[driver_id] == {(murmur2 & 0x7FFFFFFF) % PARTITIONS}


def test_a_wrong_clock_does_not_touch_liveness(stack, log, here):
    driver = stack.driver(here, pinging=False)
    began = time.time()
    driver.ping(fix_time=phone_time(began + TEN_YEARS_S))
    driver.position = here.moved(north_m=60)
    last = driver.ping(fix_time=phone_time(time.time()))

    seen = await_sighting(driver, lambda seen: driver.position.distance_m(seen.location) < 1)
    times_ms = [seen.time.ToMilliseconds(), *(log.await_fix(driver, n).unix_ms for n in (last - 1, last))]
    assert all(began - 1 < ms / 1000 < time.time() for ms in times_ms)


@pytest.mark.parametrize("backlog_first", [False, True])
def test_a_backlog_goes_to_the_trail_only(stack, log, here, backlog_first):
    driver = stack.driver_app(here, pinging=False).connect()
    phone_now = int(time.time()) + HOUR_S
    order = (9, 8, 7, 6, 5, 4, 5, 3)
    late = [late_ping(n, here.moved(north_m=50 * (10 - n)), phone_now - 4 * (10 - n)) for n in order]
    messages = [{"ping": late_ping(10, here, phone_now)}, {"backlog": pb.Backlog(pings=late)}]
    for message in reversed(messages) if backlog_first else messages:
        driver.send(**message)

    assert await_refusals(driver, 1) == [(5, "DUPLICATE")]
    log.await_fix(driver, 9)
    live_ms = log.await_fix(driver, 10).unix_ms
    trail = sorted((fix.unix_ms - live_ms, fix.sequence, fix.late) for fix in log.of(driver))
    assert trail == [(-4000 * (10 - n), n, n < 10) for n in range(3, 11)]
    assert here.distance_m(await_sighting(driver).location) < 1


def test_a_backlog_that_is_too_long_is_refused_whole(stack, here):
    pings = [late_ping(n, here, time.time() - 6000 + n) for n in range(1, 5002)]
    reply = stack.driver_app(here).ReportLocation(backlog=pb.Backlog(pings=pings))
    assert reasons(reply.ping_refusals) == [(1, "BACKLOG_TOO_LONG")]


def test_fixes_are_stamped_with_the_ride_of_their_time(stack, log, here):
    driver = stack.driver(here, pinging=False)
    times = []

    def ping_and_see_ride():
        times.append(time.time())
        return log.await_fix(driver, driver.ping(fix_time=phone_time(times[-1])))

    assert ping_and_see_ride().ride_id == ""
    _, first = start_ride(driver)
    driver.await_state(lambda state: state.HasField("ride"))
    assert ping_and_see_ride().ride_id == first.ride_id
    driver.advance(first, "ARRIVE", "START", "COMPLETE")
    driver.await_state(lambda state: not state.HasField("ride"))
    assert ping_and_see_ride().ride_id == ""
    _, second = start_ride(driver)
    driver.await_state(lambda state: state.HasField("ride"))
    assert ping_and_see_ride().ride_id == second.ride_id

    driver.send(backlog=pb.Backlog(pings=[late_ping(99, here, times[1])]))
    assert log.await_fix(driver, 99).ride_id == first.ride_id


# State


def test_a_ride_as_the_driver_and_the_rider_see_it(stack, here):
    driver = stack.driver(here, pinging=False)
    rider, ride = offer_ride(driver)
    offer = driver.await_offer()
    stays_true(lambda: driver.state.HasField("offer"), RECEIPT_WINDOW_S + 0.7, "an offer with a receipt")
    left_ms = driver.ReportLocation().state.offer.time_to_answer.ToMilliseconds()
    assert 0 < left_ms < offer.time_to_answer.ToMilliseconds() - RECEIPT_WINDOW_S * 1000

    watch = rider.watch(ride)
    wait_until(
        lambda: watch.messages and stack.redis("PUBSUB", "CHANNELS", f"trip:{ride.ride_id}"), "the watch"
    )
    began = time.monotonic()
    driver.accept(offer)
    assert interval_s(driver.await_state(lambda state: state.HasField("ride"))) == 2
    wait_until(lambda: watch.all("driver_position"), "a first position, without a ping")
    for meters in range(1, 11):
        driver.move_to(here.moved(north_m=2 * meters))
        time.sleep(0.11)
    wait_until(lambda: driver.position.distance_m(watch.all("driver_position")[-1].location) < 1, "the last")
    assert len(watch.all("driver_position")) <= 1 + (time.monotonic() - began) / 2

    driver.advance(ride, "ARRIVE", "START", "COMPLETE")
    ended = driver.await_state(lambda state: state.last_ride.ride_id == ride.ride_id)
    assert (ended.HasField("ride"), interval_s(ended)) == (False, 4)
    versions = [state.version for state in driver.states]
    assert versions == sorted(versions)


@pytest.mark.parametrize("cause", ["offer", "pause", "suspension"])
def test_a_change_reaches_the_index_without_a_ping(stack, here, cause):
    driver = stack.driver(here, pinging=False)

    def put(**fields):
        stack.operator().PutDriver(driver={"driver_id": driver.id, **fields}, update_mask={"paths": fields})

    change, undo = {
        "offer": (lambda: offer_ride(driver), lambda: driver.decline(driver.await_offer())),
        "pause": (lambda: put(availability="AVAILABILITY_PAUSED"), lambda: put(availability=None)),
        "suspension": (lambda: put(suspended=True), lambda: put(suspended=False)),
    }[cause]
    change()
    await_sighting(driver, lambda seen: not seen.available)
    undo()
    await_sighting(driver, lambda seen: seen.available, "a car that has not merely gone stale")


def test_an_older_state_is_ignored(stack, here):
    driver = stack.driver(here)
    version = driver.state.version
    for change, availability in [(-1, pb.AVAILABILITY_OFF_DUTY), (1, pb.AVAILABILITY_PAUSED)]:
        state = pb.DriverState(version=version + change, availability=availability)
        escaped = "".join(f"\\{byte:03}" for byte in pb.DriverSnapshot(state=state).SerializeToString())
        stack.redis("EVAL", f"return redis.call('PUBLISH', 'driver:{driver.id}', '{escaped}')", 0)
    driver.await_state(lambda state: state.version > version)
    assert [state.availability for state in driver.states] == [
        pb.AVAILABILITY_AVAILABLE,
        pb.AVAILABILITY_PAUSED,
    ]


def test_a_phone_can_poll_any_replica(stack, here):
    driver = stack.driver_app(here)
    sequence = itertools.count(1)

    def poll():
        driver.replica = 1 - driver.replica
        driver.position = driver.position.moved(north_m=3)
        return driver.ReportLocation(
            ping=pb.Ping(sequence=next(sequence), location=driver.position.lat_lng)
        ).state

    first = poll()
    assert (poll().version, interval_s(first)) == (first.version, 4)
    await_sighting(driver, lambda seen: seen.available)
    offer_ride(driver, needs_receipt=False)
    offer = wait_until(lambda: (state := poll()).HasField("offer") and state.offer, "the offer")
    ride = driver.accept(offer)
    wait_until(lambda: interval_s(poll()) == interval_s(poll()) == 2, "both replicas to know of the ride")
    await_sighting(driver, lambda seen: not seen.available)
    wait_until(lambda: stack.redis("EXISTS", f"trip:{ride.ride_id}") == "1", "the trip's position")


def test_polling_leaves_a_stream_open(stack, here):
    driver = stack.driver(here)
    assert driver.ReportLocation().state.version == driver.state.version
    driver.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    driver.await_state(lambda state: state.availability == pb.AVAILABILITY_PAUSED)


# Faults


def set_unannounced(driver, availability):
    """As if the ride service had died between its commit and its message."""
    change = f"availability = '{availability}', version = version + 1"
    driver.stack.sql(f"UPDATE drivers SET {change} WHERE driver_id = '{driver.id}'")


def test_a_wiped_redis_is_refilled_and_missed_changes_are_read(stack, slow, here):
    driver = stack.driver(here)
    set_unannounced(driver, "PAUSED")
    stack.redis("FLUSHALL")
    stack.redis("CLIENT", "KILL", "TYPE", "pubsub")
    driver.await_state(lambda state: state.availability == pb.AVAILABILITY_PAUSED)
    await_sighting(driver, lambda seen: not seen.available)

    slow.unheard.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    assert slow.unheard.connect().state.availability == pb.AVAILABILITY_PAUSED
    set_unannounced(slow.unheard, "AVAILABLE")


def test_pings_flow_while_the_ride_service_is_away(stack, log, here):
    connected = stack.driver(here, pinging=False)
    _, ride = start_ride(connected)
    connected.await_state(lambda state: state.HasField("ride"))
    newcomer, poller = stack.driver_app(here), stack.driver_app(here)
    for replica in (0, 1):
        stack.kill("ride", replica)

    newcomer.connect()
    with refused("UNAVAILABLE", "RIDE_SERVICE_UNAVAILABLE"):
        poller.ReportLocation(ping=pb.Ping(sequence=1, location=here.lat_lng))
    assert log.await_fix(connected, connected.ping()).ride_id == ride.ride_id
    assert log.await_fix(newcomer, 1).ride_unknown
    assert log.await_fix(poller, 1).ride_unknown
    assert (newcomer.states, newcomer.inbox.ended) == ([], None)

    stack.up()
    await_sighting(newcomer, lambda seen: seen.available)


def test_a_stalled_kafka_drops_idle_pings_first_and_delays_nothing(stack, log, here):
    idle, busy = stack.drivers(here, here, pinging=False)
    start_ride(busy)
    busy.await_state(lambda state: state.HasField("ride"))

    def buffered_share():
        return counted(stack, "ping_buffer_bytes") / BUFFER_BYTES

    stack.send_signal("kafka", signal.SIGSTOP)
    try:
        flood = [late_ping(n, here, time.time() - 4000 + n) for n in range(2000)]
        idle.ping(fix_time=phone_time(time.time()))
        idle.send(backlog=pb.Backlog(pings=flood))
        wait_until(lambda: counted(stack, 'pings_dropped_total{cause="idle_buffer_full"}') > 1000, "drops")
        kept = busy.ping()
        idle.move_to(here.moved(north_m=50))
        await_sighting(idle, lambda seen: idle.position.distance_m(seen.location) < 1)
        wait_until(lambda: busy.ping() and buffered_share() > 0.5, "a ride's pings to take the other half")
        assert buffered_share() <= 1
    finally:
        stack.send_signal("kafka", signal.SIGCONT)
    assert log.await_fix(busy, kept).ride_id
    wait_until(lambda: buffered_share() < 0.25, "the buffer to drain")
    assert log.await_fix(idle, idle.ping())


def test_a_gateway_that_is_stopped_flushes_and_says_so(stack, log, here):
    driver = stack.driver(here, replica=1, pinging=False)
    last = driver.ping()
    driver.ping(location=None)
    await_refusals(driver, 1)
    stack.stop("location-gateway", 1)
    assert driver.inbox.await_end() == "UNAVAILABLE"
    assert log.await_fix(driver, last)
    assert not sighting(driver)


# What takes half a minute


def test_a_parked_car_is_slowed_until_it_moves(slow):
    driver = slow.parked
    driver.await_state(lambda state: interval_s(state) == 15)
    driver.move_to(driver.position.moved(north_m=40))
    driver.await_state(lambda state: interval_s(state) == 4)


def test_a_driver_held_unavailable_by_a_lost_message_is_read_again(slow):
    slow.unheard.await_state(lambda state: state.availability == pb.AVAILABILITY_AVAILABLE)


def test_a_stalled_stream_and_a_silent_poller_are_freed(slow):
    wait_until(
        lambda: gateways_holding(slow.stalled) == gateways_holding(slow.polling) == 0, "both to go", 60
    )
    assert gateways_holding(slow.parked) == 1
    wait_until(lambda: not sighting(slow.stalled) and not sighting(slow.polling), "both to leave the index")


def test_a_quiet_client_with_keepalive_still_gets_an_offer(slow):
    _, ride = offer_ride(slow.quiet)
    assert slow.quiet.await_offer().ride_id == ride.ride_id
