/* What the services tell each other through Redis. All of it can be lost. Each is a printf format. */
#pragma once

/* By driver id: a flagfall.internal.v1.DriverSnapshot, from the ride service, on every change. */
#define CHANNEL_DRIVER "driver:%s"

/* By ride id: a flagfall.v1.Ride, from the ride service, on every change. */
#define CHANNEL_RIDE "ride:%s"

/* By ride id: a flagfall.v1.DriverPosition, from the gateway, at most every 2 s. The key of the same name
 * holds the latest one, which is how the ride service knows that a driver is still there. */
#define CHANNEL_TRIP "trip:%s"
enum { TRIP_POSITION_TTL_MS = 60 * 60 * 1000 };

/* An empty message, from the ride service, when a sign-in has ended. It is named as a ride's is, which no
 * ride's id can clash with, so that Redis's user needs no further right. */
#define CHANNEL_SIGN_OUTS "ride:sign-outs"
