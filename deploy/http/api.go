package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

const (
	descriptorsFile = "api.pb"
	// Only this has routes, so no path or content type leads to an internal service.
	publicPackage   = "flagfall.v1"
	locationService = "LocationService"
	publicRoutes    = "/v1/public/"
	callTimeout     = 30 * time.Second
	// The services' own limit, which gRPC applies only after it has held the whole message.
	maxRequestBytes = 1 << 20
	// gRPC begins to reset calls at 8 KiB, with its own headers.
	maxMetadataBytes = 7 << 10
)

// The services read no others.
var forwardedHeaders = []string{"authorization", "idempotency-key", "x-request-id"}

// The api is read from the build's descriptors, so a new method needs no change here.
type api struct {
	methods   map[string]*method // By gRPC's path.
	types     *dynamicpb.Types
	stopping  context.Context
	discovery *discovery
}

type method struct {
	protoreflect.MethodDescriptor
	path     string
	service  *service
	isPublic bool // It needs no token, so its answers say nothing of one.
}

// A dialect is REST, gRPC-Web or gRPC, for one request.
type dialect interface {
	// request turns the body into the packed request.
	request(body []byte) ([]byte, *refusal)
	// answer writes a packed message: the only one, or the next of a stream.
	answer(message []byte) error
	// end writes how the call ended, which is nil for success.
	end(*refusal)
}

func newAPI(stopping context.Context, given *settings) (*api, error) {
	packed, err := os.ReadFile(filepath.Join(given.share, descriptorsFile))
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(packed, &set); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", descriptorsFile, err)
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", descriptorsFile, err)
	}
	ride, err := dial(given.ride, given.serviceTLS)
	if err != nil {
		return nil, err
	}
	gateway, err := dial(given.gateway, given.serviceTLS)
	if err != nil {
		return nil, err
	}

	a := &api{methods: map[string]*method{}, types: dynamicpb.NewTypes(files), stopping: stopping}
	files.RangeFilesByPackage(publicPackage, func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			if described := file.Services().Get(i); described.Name() == locationService {
				a.add(described, gateway)
			} else {
				a.add(described, ride)
			}
		}
		return true
	})
	a.discovery = newDiscovery(a, files)
	return a, nil
}

func (a *api) add(described protoreflect.ServiceDescriptor, at *service) {
	for i := range described.Methods().Len() {
		m := described.Methods().Get(i)
		path := fmt.Sprintf("/%s/%s", described.FullName(), m.Name())
		rule := proto.GetExtension(m.Options(), annotations.E_Http).(*annotations.HttpRule)
		a.methods[path] = &method{m, path, at, strings.HasPrefix(rule.GetGet()+rule.GetPost(), publicRoutes)}
	}
}

func (a *api) serve(x *exchange, m *method, d dialect) { d.end(a.relay(x, m, d)) }

// beginCall returns the headers to pass on.
func beginCall(x *exchange, m *method) (metadata.MD, *refusal) {
	if !m.isPublic && bearerToken(x.request) == "" {
		return nil, tokenMissing
	}
	if refused := x.pass.beginCall(m.isPublic); refused != nil {
		return nil, refused
	}
	return metadataOf(x.request)
}

func (m *method) tokenAccepted(x *exchange) {
	if !m.isPublic {
		x.pass.tokenAccepted()
	}
}

func (a *api) relay(x *exchange, m *method, d dialect) *refusal {
	headers, refused := beginCall(x, m)
	if refused != nil {
		return refused
	}
	body, refused := x.readBody()
	if refused != nil {
		return refused
	}
	request, refused := d.request(body)
	if refused != nil {
		return refused
	}
	if len(request) > maxRequestBytes {
		return requestPastGRPCLimit
	}

	ctx, cancel := a.contextOf(x.request, m)
	defer cancel()
	var only []byte
	err := m.service.call(metadata.NewOutgoingContext(ctx, headers), m.path, request, func(message []byte) error {
		m.tokenAccepted(x)
		if m.IsStreamingServer() {
			return d.answer(message)
		}
		only = message
		return nil
	})
	if err == nil && !m.IsStreamingServer() {
		err = d.answer(only)
	}
	return a.outcome(x, m, err)
}

// outcome is what the caller is told of a call that ended with err.
func (a *api) outcome(x *exchange, m *method, err error) *refusal {
	switch status.Code(err) {
	case codes.NotFound, codes.PermissionDenied, codes.FailedPrecondition, codes.Aborted:
		m.tokenAccepted(x) // A service says none of these before it has checked the token.
	case codes.Unauthenticated:
		x.pass.tokenRefused()
	}
	switch {
	case err == nil:
		return nil
	case m.IsStreamingServer() && a.stopping.Err() != nil:
		return serviceUnavailable
	}
	return refusalOf(err, x.request.Header.Get("x-request-id"))
}

// contextOf gives a stream no time limit of ours, since a ride can go without a change for as long as it likes.
func (a *api) contextOf(r *http.Request, m *method) (context.Context, context.CancelFunc) {
	asked, wasAsked := askedTimeout(r.Header.Get("grpc-timeout"))
	if !m.IsStreamingServer() {
		if !wasAsked || asked > callTimeout {
			asked = callTimeout
		}
		return context.WithTimeout(r.Context(), asked)
	}
	ctx, cancel := context.WithCancel(r.Context())
	forget := context.AfterFunc(a.stopping, cancel)
	cancelTimer := context.CancelFunc(func() {})
	if wasAsked {
		ctx, cancelTimer = context.WithTimeout(ctx, asked)
	}
	return ctx, func() { forget(); cancelTimer(); cancel() }
}

func askedTimeout(header string) (time.Duration, bool) {
	if header == "" {
		return 0, false
	}
	count, unit := header[:len(header)-1], header[len(header)-1]
	units := map[byte]string{'H': "h", 'M': "m", 'S': "s", 'm': "ms", 'u': "us", 'n': "ns"}
	_, notCount := strconv.ParseUint(count, 10, 32)
	timeout, err := time.ParseDuration(count + units[unit])
	return timeout, notCount == nil && err == nil && units[unit] != ""
}

func metadataOf(r *http.Request) (metadata.MD, *refusal) {
	headers, size := metadata.MD{}, 0
	for _, name := range forwardedHeaders {
		value := r.Header.Get(name)
		if !isPrintableASCII(value) {
			return nil, malformed("the header %s must be printable ASCII", name)
		}
		if size += len(value); size > maxMetadataBytes {
			return nil, malformedAs(http.StatusRequestHeaderFieldsTooLarge, "the header "+name+" is too long")
		}
		if value != "" {
			headers.Set(name, value)
		}
	}
	return headers, nil
}

func isPrintableASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' })
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}
