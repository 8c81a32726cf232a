/* What --help says of the kinds of violation that checks/ can find. */
#pragma once

#define AUDIT_KINDS_HELP                                                                                     \
    "The kinds of violation:\n"                                                                              \
    "    driver_double_booked: a driver held more rides than their max_rides, counting an offer\n"           \
    "    two_open_offers: a driver had two offers open\n"                                                    \
    "    two_drivers_on_a_ride: a ride had two offers or drivers at once, or a driver acted on a\n"          \
    "        ride that was with another\n"                                                                   \
    "    too_few_seats, leg_shared: a car had more passengers than seats, or a private ride and\n"           \
    "        another on board\n"                                                                             \
    "    stale_accept: an offer was accepted after the driver's plan had changed\n"                          \
    "    inserted_ahead: a ride was planned or fetched ahead of an earlier one, and they were not\n"         \
    "        both shared\n"                                                                                  \
    "    promise_overrun: a ride still waits behind another ride, past its promised pickup\n"                \
    "    rider_double_booked: a rider had two rides for now that they had booked themselves\n"               \
    "    booking_missed: a booking ahead is still SCHEDULED after its time, or its timer is set\n"           \
    "        later than that\n"                                                                              \
    "    started_without_code: a ride started without its pickup code or a waiver\n"                         \
    "    wrong_bill: a fare moved without a change, or a bill that no operator set exceeds the\n"            \
    "        last fare or is not its fee\n"                                                                  \
    "    illegal_transition: an event is no legal move, or does not start where the one before it\n"         \
    "        ended\n"                                                                                        \
    "    event_gap: a ride lacks an event for one of its versions, or has one too many\n"                    \
    "    ride_lost: there are events or offers, but no ride\n"                                               \
    "    past_deadline: a ride still waits 5 s (--grace-s) after its deadline, or was accepted\n"            \
    "        after it\n"                                                                                     \
    "    key_with_two_rides: one caller's idempotency key booked two rides\n"                                \
    "    records_disagree: a ride, its offers and its events tell different stories\n"                       \
    "    paid_twice: a bill has two charges that stand, or a payout without its own charge, or a\n"          \
    "        week has two rents\n"                                                                           \
    "    wrong_amount: a step is not for the bill or the last driver's share, or refunds exceed\n"           \
    "        the bill\n"                                                                                     \
    "    payment_lost: a payment has not finished, has no timer, and is not shown to operators\n"            \
    "    payment_disagrees: a payment's state or receipt does not follow from its steps\n"                   \
    "    ledger_unbalanced: a posting does not sum to 0. For a settlement's, ride_id is the\n"               \
    "        settlement's id\n"                                                                              \
    "    invoice_missing, invoice_disagrees: a number is skipped, an entry is on no invoice, or\n"           \
    "        an invoice differs from the ledger or is overpaid\n"                                            \
    "    tally_disagrees: the reports' sums differ from the ledger\n"                                        \
    "    ledger_disagrees: the entries are not those that the step, its ride's legs or the\n"                \
    "        settlement call for, or a reversal is not its settlement's opposite"
