-- Rides, offers and events each tell part of the story. The other checks rely on it being the same story.
WITH held_state (state) AS (VALUES ('OFFERED'), ('ACCEPTED'), ('ARRIVED'), ('IN_PROGRESS')),
ending (kind, reason) AS (VALUES
    ('completed', 'DROPPED_OFF'), ('cancelled', 'RIDER_CANCELLED'), ('no_show', 'NO_SHOW'),
    ('ended_early', 'ENDED_EARLY'),
    ('operator_cancelled', 'OPERATOR'), ('operator_completed', 'OPERATOR'),
    ('no_car_found', 'NO_CAR_IN_REACH'), ('no_car_found', 'NOT_ACCEPTED'),
    ('deadline_passed', 'DISPATCH_UNAVAILABLE'), ('deadline_passed', 'NOT_ACCEPTED')
), ride AS (
    SELECT rides.*, event.kind AS event_kind, event.state AS event_state, event.driver_id AS event_driver_id,
           rides.state IN ('COMPLETED', 'CANCELLED', 'UNMATCHED') AS has_ended,
           rides.state IN (TABLE held_state) OR (rides.state IN ('COMPLETED', 'CANCELLED')
               AND event.previous_state IN ('ACCEPTED', 'ARRIVED', 'IN_PROGRESS')) AS has_driver
    FROM rides, LATERAL ( -- Its last event, but for those that can follow its end.
        SELECT * FROM ride_events
        WHERE ride_id = rides.ride_id AND version <= rides.version
          AND (previous_state IN ('COMPLETED', 'CANCELLED', 'UNMATCHED') AND state = previous_state) IS NOT TRUE
        ORDER BY version DESC LIMIT 1) AS event
), opening AS (
    SELECT * FROM ride_events WHERE kind = 'offered'
), disagreement (ride_id, message) AS (
    SELECT ride_id, format('it is %s, but its last event left it %s', state, event_state)
    FROM ride WHERE state <> event_state
    UNION ALL
    SELECT ride_id, format('it is %s, but %s', state,
                           CASE WHEN has_ended THEN 'lacks the time or the reason' ELSE 'has an ending' END)
    FROM ride WHERE has_ended <> (end_time IS NOT NULL) OR has_ended <> (end_reason IS NOT NULL)
    UNION ALL
    SELECT ride_id, format('it ended as %s, but its last event is %s', end_reason, event_kind)
    FROM ride WHERE end_reason IS NOT NULL AND (event_kind, end_reason) NOT IN (TABLE ending)
    UNION ALL
    SELECT ride_id, format('its driver is %s, but its events say %s', coalesce(to_json(driver_id), 'null'),
                           coalesce(CASE WHEN has_driver THEN to_json(event_driver_id) END, 'null'))
    FROM ride WHERE driver_id IS DISTINCT FROM CASE WHEN has_driver THEN event_driver_id END
    UNION ALL
    SELECT coalesce(offers.ride_id, opening.ride_id), format('offer %s does not match the event that made it', offer_id)
    FROM offers FULL JOIN opening USING (offer_id)
    WHERE (offers.ride_id, offers.driver_id, offers.create_time)
          IS DISTINCT FROM (opening.ride_id, opening.driver_id, opening.time)
    UNION ALL
    SELECT offers.ride_id, format('offer %s is %s, and its events differ on its acceptance', offers.offer_id, offers.state)
    FROM offers LEFT JOIN ride_events event ON (event.offer_id, event.kind) = (offers.offer_id, 'accepted')
    WHERE offers.accept_time IS DISTINCT FROM event.time
       OR (offers.state IN ('ACCEPTED', 'FINISHED', 'ABANDONED', 'TAKEN_AWAY', 'RESCHEDULED', 'OVERRUN'))
          <> (event.time IS NOT NULL)
    UNION ALL
    SELECT offers.ride_id, format('offer %s has ended, but no event ended it then', offers.offer_id)
    FROM offers LEFT JOIN rides USING (ride_id)
    WHERE offers.end_time IS NOT NULL AND NOT EXISTS (
        SELECT FROM ride_events event
        WHERE (event.ride_id, event.version, event.offer_id) = (offers.ride_id, offers.ride_version, offers.offer_id)
          -- A driver who was offline ended the ride before the event that says so.
          AND offers.end_time IN (event.time, least(event.time, rides.end_time))
          AND event.state NOT IN (TABLE held_state))
    UNION ALL
    SELECT offers.ride_id, format('offer %s is still held, but the ride has moved on', offers.offer_id)
    FROM offers JOIN rides USING (ride_id)
    WHERE offers.end_time IS NULL AND (rides.end_time IS NOT NULL OR rides.offer_id IS DISTINCT FROM offers.offer_id)
)
SELECT 'records_disagree', ride_id, message FROM disagreement
