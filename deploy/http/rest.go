package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/genproto/googleapis/api/httpbody"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"
)

const jsonType = "application/json"

// A route is one google.api.http rule.
type route struct {
	httpMethod, pattern string
	bodyField           string // "*" for the whole request, or empty for no body.
	method              *method
}

func routesOf(m *method, rule *annotations.HttpRule) (routes []route) {
	patterns := map[string]string{
		http.MethodGet: rule.GetGet(), http.MethodPost: rule.GetPost(), http.MethodPut: rule.GetPut(),
		http.MethodPatch: rule.GetPatch(), http.MethodDelete: rule.GetDelete(),
	}
	for httpMethod, pattern := range patterns {
		if pattern != "" {
			routes = append(routes, route{httpMethod, pattern, rule.GetBody(), m})
		}
	}
	for _, other := range rule.GetAdditionalBindings() {
		routes = append(routes, routesOf(m, other)...)
	}
	return routes
}

func restRoutes(a *api) (http.Handler, error) {
	var routes []route
	for _, m := range a.methods {
		routes = append(routes, routesOf(m, proto.GetExtension(m.Options(), annotations.E_Http).(*annotations.HttpRule))...)
	}
	// The last to be added is tried first, and "{ride_id}" would match "7:watch", or a fixed word in its place.
	slices.SortFunc(routes, func(a, b route) int {
		return cmp.Or(
			strings.Count(a.pattern, ":")-strings.Count(b.pattern, ":"),
			strings.Count(b.pattern, "{")-strings.Count(a.pattern, "{"))
	})

	router := runtime.NewServeMux(
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, _ http.ResponseWriter, r *http.Request, _ error) {
			exchangeOf(r).refuse(a.types, unknownRoute)
		}))
	for _, found := range routes {
		err := router.HandlePath(found.httpMethod, found.pattern, func(_ http.ResponseWriter, r *http.Request, ids map[string]string) {
			x := exchangeOf(r)
			a.serve(x, found.method, &rest{x, found, ids, a.types})
		})
		if err != nil {
			return nil, err
		}
	}
	return router, nil
}

func exchangeOf(r *http.Request) *exchange { return r.Context().Value(exchangeKey{}).(*exchange) }

type rest struct {
	x     *exchange
	route route
	ids   map[string]string // From the path, by field.
	types *dynamicpb.Types
}

func (r *rest) request(body []byte) ([]byte, *refusal) {
	size := unpackedSize(body)
	if size > maxUnpackedBytes {
		return nil, tooLarge("the request's body has too many values")
	}
	if refused := r.x.pass.hold(size); refused != nil {
		return nil, refused
	}
	request := dynamicpb.NewMessage(r.route.method.Input())
	if err := fillRequest(request, r.route.bodyField, body, r.x.request.URL.RawQuery, r.ids); err != nil {
		return nil, malformed("%v", err)
	}
	packed, err := proto.Marshal(request)
	if err != nil {
		return nil, malformed("%v", inOurWords(err))
	}
	return packed, nil
}

func (r *rest) answer(packed []byte) error {
	if r.route.method.Output().FullName() == "google.api.HttpBody" {
		var body httpbody.HttpBody
		if err := proto.Unmarshal(packed, &body); err != nil {
			return err
		}
		if r.route.method.isPublic && r.x.request.URL.Query().Has("version") { // A map's tile.
			r.x.response.Header().Set("cache-control", "public, max-age=86400")
		}
		r.x.send(http.StatusOK, body.GetContentType(), body.GetData())
		return nil
	}
	message := dynamicpb.NewMessage(r.route.method.Output())
	if err := proto.Unmarshal(packed, message); err != nil {
		return err
	}
	text, err := asJSON(r.types, message)
	if err != nil {
		return err
	}
	if r.route.method.IsStreamingServer() {
		return r.x.sendNext(jsonType, append(text, '\n'))
	}
	r.x.send(http.StatusOK, jsonType, text)
	return nil
}

// end adds nothing to a stream that has begun, whose every line is a message.
func (r *rest) end(refused *refusal) {
	if refused != nil && r.x.stream == nil {
		r.x.refuse(r.types, refused)
	}
}

func (x *exchange) refuse(types *dynamicpb.Types, refused *refusal) {
	refused.count()
	text, err := asJSON(types, refused.status.Proto())
	if err != nil { // A detail is of a type that this release does not know.
		text, _ = asJSON(types, status.New(refused.status.Code(), refused.status.Message()).Proto())
	}
	x.send(refused.httpStatus, jsonType, text)
}

// asJSON compacts the text, because protojson varies its spaces from build to build.
func asJSON(types *dynamicpb.Types, message proto.Message) ([]byte, error) {
	text, err := protojson.MarshalOptions{Resolver: types}.Marshal(message)
	if err != nil {
		return nil, err
	}
	compact := bytes.NewBuffer(make([]byte, 0, len(text)+1))
	err = json.Compact(compact, text)
	return compact.Bytes(), err
}
