package main

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A refusal is an error as a caller sees it.
type refusal struct {
	httpStatus int
	status     *status.Status
	ownReason  string // Empty if a service refused.
}

// own is in the shape of the services' errors: a google.rpc.Status with an ErrorInfo.
func own(httpStatus int, code codes.Code, reason, message string) *refusal {
	plain := status.New(code, strings.ToValidUTF8(message, "\uFFFD"))
	detailed, _ := plain.WithDetails(&errdetails.ErrorInfo{Reason: reason, Domain: "flagfall"})
	return &refusal{httpStatus, detailed, reason}
}

func malformedAs(httpStatus int, message string) *refusal {
	const longestMessage = 500 // It quotes the request, which can be megabytes.
	return own(httpStatus, codes.InvalidArgument, "MALFORMED_REQUEST", message[:min(len(message), longestMessage)])
}

func malformed(format string, values ...any) *refusal {
	return malformedAs(http.StatusBadRequest, fmt.Sprintf(format, values...))
}

func tooLarge(message string) *refusal {
	return own(http.StatusRequestEntityTooLarge, codes.ResourceExhausted, "REQUEST_TOO_LARGE", message)
}

func tooMany(message string) *refusal {
	return own(http.StatusTooManyRequests, codes.ResourceExhausted, "TOO_MANY_REQUESTS", message)
}

var (
	unknownRoute = own(http.StatusNotFound, codes.NotFound, "UNKNOWN_ROUTE",
		"nothing has this method and path. See /openapi.json")
	unknownMethod = own(http.StatusNotFound, codes.Unimplemented, "UNKNOWN_ROUTE",
		"UNKNOWN_ROUTE: there is no such method here")
	tokenMissing = own(http.StatusUnauthorized, codes.Unauthenticated, "TOKEN_MISSING",
		"send the header `authorization: Bearer <token>`")
	serviceUnavailable = own(http.StatusServiceUnavailable, codes.Unavailable, "SERVICE_UNAVAILABLE",
		"the service cannot be reached")
	serviceTimeout = own(http.StatusGatewayTimeout, codes.DeadlineExceeded, "SERVICE_TIMEOUT",
		"the service did not answer in time")
	proxyFailed = own(http.StatusInternalServerError, codes.Internal, "PROXY_FAILED",
		"the service's answer could not be passed on. The log has the cause, under this request's id")
	// As from a service, it has no details. That tells it from the 429s that pass on a retry.
	requestPastGRPCLimit = fromService(status.New(codes.ResourceExhausted, "the request is over 1 MiB as protobuf"))
)

func fromService(s *status.Status) *refusal {
	return &refusal{httpStatus: runtime.HTTPStatusFromCode(s.Code()), status: s}
}

// refusalOf passes on only what a service wrote for its callers, which always has details. Any other text is
// gRPC's, and can name a backend's address.
func refusalOf(err error, requestID string) *refusal {
	s := status.Convert(err)
	switch code := s.Code(); {
	case len(s.Proto().GetDetails()) > 0:
		return fromService(s)
	case code == codes.Canceled:
		return fromService(status.New(code, "the call was cancelled"))
	case code == codes.Unimplemented:
		return fromService(status.New(code, "the service is of a release that lacks this method"))
	}
	slog.Warn("call failed", "request_id", requestID, "status", s.Code().String(), "error", s.Message())
	switch {
	case s.Code() == codes.DeadlineExceeded:
		return serviceTimeout
	case s.Code() == codes.Unavailable || strings.Contains(s.Message(), "RST_STREAM"):
		return serviceUnavailable
	}
	return proxyFailed
}

func (r *refusal) count() {
	if r.ownReason != "" {
		refusalsTotal.WithLabelValues(r.ownReason).Inc()
	}
}
