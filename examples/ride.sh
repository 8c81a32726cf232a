#!/usr/bin/env bash
# One ride, from its quote to its end, by curl alone. It plays an operator, a rider and a driver.
#
#   ride.sh DIR     DIR is the folder of a local stack that has the generated city, or no router
set -euo pipefail
dir=${1:?usage: ride.sh DIR}

url=http://$(flagfall status --dir "$dir" | awk '$1 == "envoy" {print $3}')
# An app would get these from a sign-in link, or from the fleet's identity provider.
operator=$(flagfall token --dir "$dir" --role operator --subject op-1)
rider=$(flagfall token --dir "$dir" --role rider --subject rider-1)
driver=$(flagfall token --dir "$dir" --role driver --subject car-7)

# call TOKEN METHOD PATH [CURL'S ARGUMENTS] prints the answer. A refusal ends the script.
call() {
    local answer
    echo "$2 $3" >&2
    if ! answer=$(curl -sS --fail-with-body -H "Authorization: Bearer $1" -X "$2" "$url$3" "${@:4}"); then
        echo "$answer" >&2
        return 1
    fi
    echo "$answer"
}

# field NAME prints a text field of the JSON on its input, if it is there.
field() { sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }

call "$operator" PUT /v1/fleet/drivers/car-7 -d '{"displayName": "Car 7", "plate": "T 707"}' | field plate
call "$driver" POST /v1/drivers/availability -d '{"availability": "AVAILABILITY_AVAILABLE"}' | field availability

fare=$(call "$rider" POST /v1/fares -d '{
    "pickup":      {"location": {"latitude": 44.005, "longitude": -29.99}},
    "destination": {"location": {"latitude": 44.020, "longitude": -29.96}}}' | field fareId)
# Sent again with the same key, this would return the same ride.
ride=$(call "$rider" POST /v1/rides -H "Idempotency-Key: book-$fare" -d "{\"fareId\": \"$fare\"}" | field rideId)

# A driver who holds no stream reports the car's position, and finds an offer in the answer.
for _ in $(seq 30); do
    offer=$(call "$driver" POST /v1/drivers/location \
        -d '{"ping": {"location": {"latitude": 44.006, "longitude": -29.99}}}' | field offerId)
    [[ -n $offer ]] && break
    sleep 1
done
answer="{\"offerId\": \"${offer:?no offer came in 30 s}\", \"action\": \"OFFER_ACTION_ACCEPT\"}"
call "$driver" PATCH "/v1/rides/$ride" -d "$answer" | field state

for step in ARRIVE START COMPLETE; do
    call "$driver" POST "/v1/rides/$ride:advance" -d "{\"action\": \"RIDE_ACTION_$step\"}" | field state
done
call "$driver" POST /v1/drivers/availability -d '{"availability": "AVAILABILITY_OFF_DUTY"}' | field availability

call "$rider" GET "/v1/rides/$ride"
