package main

// The OsmAnd protocol, which Traccar Client, OsmAnd and GPSLogger speak, as a dialect of ReportTrackerFix.
//
// A tracker sends its oldest fix again and again until it gets a 200, and nothing newer meanwhile. So a fix that can
// never be used gets a 200 too, with the reason as its text.

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"
)

const (
	osmAndPath    = "/osmand"
	trackerMethod = "/flagfall.v1.LocationService/ReportTrackerFix"
	// A fix is a few hundred bytes.
	maxTrackerBytes        = 16 << 10
	metersPerSecondPerKnot = 1852.0 / 3600
	// Traccar Client can keep each fix with the key of its time, so an old key's would hold up a new key's for ever.
	wrongKeyRefusedFor = time.Minute
)

// A trackerPing is a Ping, as JSON. What is not known is nil.
type trackerPing struct {
	Location struct {
		Latitude  *float64 `json:"latitude"`
		Longitude *float64 `json:"longitude"`
	} `json:"location"`
	FixTime  *time.Time `json:"fixTime"`
	Accuracy *float64   `json:"accuracyMeters"`
	Heading  *float64   `json:"headingDegrees"`
	Speed    *float64   `json:"speedMetersPerSecond"`
}

type osmAnd struct {
	x      *exchange
	method *method
	key    string
	ping   trackerPing
	flaw   error // Why the fix cannot be used. Its key is still checked.
}

func (a *api) serveOsmAnd(x *exchange) {
	m := a.methods[trackerMethod]
	a.serve(x, m, &osmAnd{x: x, method: m})
}

// reading is nil for what is absent, or is no number that a float can hold.
func reading(text string) *float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(value) < math.MaxFloat32) {
		return nil
	}
	return &value
}

// fixTime takes Unix seconds or milliseconds, RFC 3339, or a date and time in UTC.
func fixTime(text string) (*time.Time, error) {
	if text == "" {
		return nil, nil
	}
	var when time.Time
	if number := reading(text); number == nil {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime} {
			if parsed, err := time.Parse(layout, text); err == nil {
				when = parsed
			}
		}
	} else if *number < 1e11 {
		when = time.UnixMilli(int64(max(*number, 0) * 1000))
	} else {
		when = time.UnixMilli(int64(min(*number, 1e15)))
	}
	if when = when.UTC(); when.Unix() <= 0 || when.Year() > 9999 {
		return nil, errors.New("timestamp must be Unix seconds or milliseconds, or as 2026-03-10T07:15:02Z")
	}
	return &when, nil
}

func (o *osmAnd) readFields(body []byte) {
	// A pair that is badly escaped is left out, and is most likely one that is not read.
	fields, _ := url.ParseQuery(o.x.request.URL.RawQuery + "&" + strings.TrimSpace(string(body)))
	o.key = cmp.Or(fields.Get("id"), fields.Get("deviceid"))
	latitude, longitude, _ := strings.Cut(fields.Get("location"), ",")
	o.ping.Location.Latitude = reading(cmp.Or(fields.Get("lat"), latitude))
	o.ping.Location.Longitude = reading(cmp.Or(fields.Get("lon"), longitude))
	o.ping.Accuracy = reading(fields.Get("accuracy"))
	o.ping.Heading = reading(cmp.Or(fields.Get("bearing"), fields.Get("heading")))
	// The protocol's speed is in knots, but OsmAnd and GPSLogger can fill in only metres a second.
	o.ping.Speed = reading(fields.Get("speed_mps"))
	if knots := reading(fields.Get("speed")); knots != nil {
		*knots *= metersPerSecondPerKnot
		o.ping.Speed = knots
	}
	o.ping.FixTime, o.flaw = fixTime(fields.Get("timestamp"))
	if valid := fields.Get("valid"); valid == "0" || strings.EqualFold(valid, "false") {
		o.flaw = errors.New("the tracker says that it has no valid fix")
	}
}

// readJSON is for Traccar Client from version 9, which says -1 for what it does not know.
func (o *osmAnd) readJSON(body []byte) {
	var sent struct {
		DeviceID string `json:"device_id"`
		Location struct {
			Timestamp string
			Coords    struct{ Latitude, Longitude, Accuracy, Heading, Speed json.Number }
		}
	}
	err := json.Unmarshal(body, &sent)
	coords := sent.Location.Coords
	o.key = sent.DeviceID
	o.ping.Location.Latitude, o.ping.Location.Longitude = reading(string(coords.Latitude)), reading(string(coords.Longitude))
	o.ping.Accuracy, o.ping.Heading = reading(string(coords.Accuracy)), reading(string(coords.Heading))
	o.ping.Speed = reading(string(coords.Speed))
	if o.ping.FixTime, o.flaw = fixTime(sent.Location.Timestamp); err != nil {
		o.flaw = errors.New("the body is not Traccar Client's JSON")
	}
}

func (o *osmAnd) request(body []byte) ([]byte, *refusal) {
	if len(body)+len(o.x.request.URL.RawQuery) > maxTrackerBytes {
		return nil, tooLarge("a tracker's request is over 16 KiB")
	}
	if strings.HasPrefix(o.x.request.Header.Get("content-type"), jsonType) && len(body) > 0 {
		o.readJSON(body)
	} else {
		o.readFields(body)
	}
	if o.key = strings.TrimSpace(o.key); o.key == "" || !isPrintableASCII(o.key) {
		return nil, malformed("send the driver's tracker key as `id`, or in JSON as `device_id`")
	}
	if at := o.ping.Location; o.flaw == nil && (at.Latitude == nil || at.Longitude == nil) {
		o.flaw = errors.New("the latitude and the longitude must be numbers")
	}
	fields := map[string]any{"key": o.key}
	if o.flaw == nil {
		fields["ping"] = o.ping
	}
	request := dynamicpb.NewMessage(o.method.Input())
	text, err := json.Marshal(fields)
	if err = errors.Join(err, protojson.Unmarshal(text, request)); err != nil {
		return nil, proxyFailed
	}
	packed, err := proto.Marshal(request)
	if err != nil {
		return nil, proxyFailed
	}
	return packed, nil
}

func (o *osmAnd) answer(packed []byte) error {
	// A good key counts as a token does, so that many trackers can be behind one carrier's address.
	o.x.pass.token, o.x.pass.digest = o.key, sha256.Sum256([]byte(o.key))
	o.x.pass.tokenAccepted()

	reply := dynamicpb.NewMessage(o.method.Output())
	if err := proto.Unmarshal(packed, reply); err != nil {
		return err
	}
	fields := reply.Descriptor().Fields()
	switch reason := reply.Get(fields.ByName("refusal")).String(); {
	case o.flaw != nil:
		o.say(http.StatusOK, "not used: "+o.flaw.Error())
	case reason != "":
		o.say(http.StatusOK, "not used: "+reason)
	case reply.Get(fields.ByName("late")).Bool():
		o.say(http.StatusOK, "late")
	default:
		o.say(http.StatusOK, "ok")
	}
	return nil
}

func (o *osmAnd) end(refused *refusal) {
	if refused == nil {
		return
	}
	refused.count()
	if refused.httpStatus == http.StatusUnauthorized && o.ping.FixTime != nil && time.Since(*o.ping.FixTime) > wrongKeyRefusedFor {
		o.say(http.StatusOK, "not used: "+refused.status.Message())
	} else {
		o.say(refused.httpStatus, refused.status.Message())
	}
}

func (o *osmAnd) say(httpStatus int, text string) {
	o.x.response.Header().Set("cache-control", "no-store") // Most trackers report by GET.
	o.x.send(httpStatus, textType, []byte(text))
}
