package main

import (
	"context"
	"net/http"
	"os"
	"strings"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const textType = "text/plain; charset=utf-8"

// The front decides what answers each request.
type front struct {
	api     *api
	callers *callers
	rest    http.Handler
	files   *files
}

type exchangeKey struct{}

func newFront(a *api, c *callers, s *settings) (http.Handler, error) {
	rest, err := restRoutes(a)
	return promhttp.InstrumentHandlerCounter(requestsTotal, &front{a, c, rest, &files{folder: os.DirFS(s.share), pageHeaders: pageHeaders(s.providerOrigins)}}), err
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	connectionOf(r).unused.Stop()
	x := &exchange{response: w, request: r}
	defer x.finish()
	setCommonHeaders(w.Header(), r)
	// These two are never refused, or one flood would stop every browser, or every probe, at its address.
	if r.Method == http.MethodOptions && r.Header.Get("access-control-request-method") != "" {
		allowCalls(w.Header())
		x.send(http.StatusOK, textType, nil)
		return
	}
	if r.URL.Path == "/healthz" {
		x.send(http.StatusOK, textType, []byte("ok\n"))
		return
	}

	var refused *refusal
	x.pass, refused = f.callers.admit(r)
	isWeb := strings.HasPrefix(r.Header.Get("content-type"), grpcWebType)
	m := f.api.methods[r.URL.Path]
	switch {
	case isNativeGRPC(r):
		f.serveGRPC(x, m, refused)
	case refused != nil && isWeb:
		newGRPCWeb(x, nil).end(refused)
	case refused != nil:
		x.refuse(f.api.types, refused)
	case isWeb && m != nil && !m.IsStreamingClient() && r.Method == http.MethodPost:
		f.api.serve(x, m, newGRPCWeb(x, m))
	case isWeb:
		newGRPCWeb(x, nil).end(unknownMethod)
	case strings.TrimSuffix(r.URL.Path, "/") == osmAndPath:
		f.api.serveOsmAnd(x)
	case f.files.serve(x):
	default:
		if r.URL.RawPath == "" { // Without it, the router would unescape an id twice.
			r.URL.RawPath = r.URL.EscapedPath()
		}
		f.rest.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x)))
	}
}

func (f *front) serveGRPC(x *exchange, m *method, refused *refusal) {
	switch g := newNativeGRPC(x); {
	case refused != nil:
		g.end(refused)
	case m != nil && m.IsStreamingClient():
		g.end(f.api.converse(x, m, g))
	case m != nil:
		f.api.serve(x, m, g)
	case !f.api.discovery.serve(x):
		g.end(unknownMethod)
	}
}

func setCommonHeaders(headers http.Header, r *http.Request) {
	if id := r.Header.Get("x-request-id"); id == "" || !isPrintableASCII(id) {
		r.Header.Set("x-request-id", uuid.NewString())
	}
	headers.Set("x-request-id", r.Header.Get("x-request-id"))
	headers.Set("x-content-type-options", "nosniff")
	headers.Set("vary", "origin, accept-encoding")
	// Any page may call. Only a bearer token opens anything, and a browser never adds one by itself.
	if origin := r.Header.Get("origin"); origin != "" {
		headers.Set("access-control-allow-origin", origin)
		headers.Set("access-control-expose-headers", "x-request-id, grpc-status, grpc-message, grpc-status-details-bin")
	}
}

func allowCalls(headers http.Header) {
	headers.Set("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE")
	headers.Set("access-control-allow-headers",
		"authorization, content-type, idempotency-key, x-request-id, grpc-timeout, x-grpc-web, x-user-agent")
	headers.Set("access-control-max-age", "7200")
}
