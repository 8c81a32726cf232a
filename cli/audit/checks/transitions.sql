-- Each event is a move that the API describes, and starts where the one before it left off.
WITH open (states) AS (VALUES ('{SCHEDULED,REQUESTED,OFFERED,ACCEPTED,ARRIVED,IN_PROGRESS}'::text[])),
move (kind, previous_states, state) AS (VALUES
    ('requested',          '{nothing}'::text[],                              'REQUESTED'),
    ('scheduled',          '{nothing}',                                      'SCHEDULED'),
    ('fell_due',           '{SCHEDULED}',                                    'REQUESTED'),
    ('offered',            '{SCHEDULED,REQUESTED}',                          'OFFERED'),
    ('declined',           '{OFFERED}',                                      'REQUESTED'),
    ('offer_undelivered',  '{OFFERED}',                                      'REQUESTED'),
    ('offer_timed_out',    '{OFFERED}',                                      'REQUESTED'),
    ('offer_withdrawn',    '{OFFERED}',                                      'REQUESTED'),
    ('accepted',           '{OFFERED}',                                      'ACCEPTED'),
    ('arrived',            '{ACCEPTED}',                                     'ARRIVED'),
    ('started',            '{ARRIVED}',                                      'IN_PROGRESS'),
    ('completed',          '{IN_PROGRESS}',                                  'COMPLETED'),
    ('ended_early',        '{IN_PROGRESS}',                                  'CANCELLED'),
    ('abandoned',          '{ACCEPTED,ARRIVED}',                             'REQUESTED'),
    ('driver_silent',      '{ACCEPTED,ARRIVED}',                             'REQUESTED'),
    ('overran',            '{ACCEPTED}',                                     'REQUESTED'),
    ('no_show',            '{ARRIVED}',                                      'CANCELLED'),
    ('changed',            '{SCHEDULED,REQUESTED,OFFERED,ACCEPTED,ARRIVED}', 'SCHEDULED'),
    ('changed',            '{SCHEDULED,REQUESTED,OFFERED,ACCEPTED,ARRIVED}', 'REQUESTED'),
    ('cancelled',          '{SCHEDULED,REQUESTED,OFFERED,ACCEPTED,ARRIVED}', 'CANCELLED'),
    ('no_car_found',       '{REQUESTED}',                                    'UNMATCHED'),
    ('deadline_passed',    '{REQUESTED}',                                    'UNMATCHED'),
    ('operator_completed', '{ACCEPTED,ARRIVED,IN_PROGRESS}',                 'COMPLETED'),
    ('operator_cancelled', (TABLE open),                                     'CANCELLED'),
    ('redispatched',       (TABLE open),                                     'REQUESTED'),
    -- These leave the state as it is.
    ('changed',            '{ACCEPTED,ARRIVED,IN_PROGRESS}',                 NULL),
    ('reserved',           '{SCHEDULED}',                                    NULL),
    ('unreserved',         '{SCHEDULED}',                                    NULL),
    ('wrong_code',         '{ARRIVED}',                                      NULL),
    ('stop_reached',       '{IN_PROGRESS}',                                  NULL),
    ('code_waived',        (TABLE open),                                     NULL),
    ('attention_changed',  (TABLE open),                                     NULL),
    ('bill_set',           '{COMPLETED,CANCELLED,UNMATCHED}',                NULL),
    ('alarm_raised',       NULL,                                             NULL),
    ('alarm_cleared',      NULL,                                             NULL)
), event AS (
    SELECT ride_id, version, kind, state, driver_id, coalesce(previous_state, 'nothing') AS previous_state,
           lag(version, 1, 0::bigint) OVER history = version - 1 AS follows_on,
           lag(state, 1, 'nothing') OVER history AS state_before,
           lag(driver_id) OVER history AS driver_before
    FROM ride_events WINDOW history AS (PARTITION BY ride_id ORDER BY version)
)
SELECT 'illegal_transition', ride_id,
       format('event %s, %s, cannot take a ride from %s to %s', version, kind, previous_state, state)
FROM event
WHERE NOT EXISTS (SELECT FROM move WHERE (move.kind, coalesce(move.state, event.previous_state)) = (event.kind, event.state)
                                     AND (event.previous_state = ANY (move.previous_states)) IS NOT FALSE)
UNION ALL
SELECT 'illegal_transition', ride_id,
       format('event %s, %s, starts from %s, but the ride was %s', version, kind, previous_state, state_before)
FROM event
WHERE follows_on AND previous_state <> state_before
UNION ALL
SELECT 'two_drivers_on_a_ride', ride_id,
       format('event %s, %s, names driver %s, but the ride was with %s',
              version, kind, to_json(driver_id), to_json(driver_before))
FROM event
WHERE follows_on AND state_before IN ('OFFERED', 'ACCEPTED', 'ARRIVED', 'IN_PROGRESS')
  AND driver_id IS DISTINCT FROM driver_before
