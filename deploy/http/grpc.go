package main

// Native gRPC. Calls pass through packed, and count against their callers as the other dialects' do.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	grpcType        = "application/grpc"
	compressedFrame = 0x01
)

func isNativeGRPC(r *http.Request) bool {
	kind, _, _ := strings.Cut(r.Header.Get("content-type"), "+")
	return kind == grpcType && r.ProtoMajor == 2 && r.Method == http.MethodPost
}

type nativeGRPC struct{ x *exchange }

func newNativeGRPC(x *exchange) nativeGRPC {
	x.request.Header.Del("accept-encoding") // Some clients send it, but none can read a compressed body.
	x.response.Header().Set("grpc-accept-encoding", "identity,gzip")
	return nativeGRPC{x}
}

// next reads one message. It returns neither that nor a refusal at the end of the body.
func (g nativeGRPC) next(body io.Reader) ([]byte, *refusal) {
	var head [frameHeadBytes]byte
	if _, err := io.ReadFull(body, head[:]); err == io.EOF {
		return nil, nil
	} else if err != nil {
		return nil, malformed("the request's body is cut short")
	}
	size := int64(binary.BigEndian.Uint32(head[1:]))
	if size > maxRequestBytes {
		return nil, requestPastGRPCLimit
	}
	message, err := io.ReadAll(io.LimitReader(body, size)) // So a length that is only claimed costs nothing.
	if err != nil || int64(len(message)) < size {
		return nil, malformed("the request's body is cut short")
	}
	if head[0] != compressedFrame {
		return message, nil
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(message))
	if err == nil {
		message, err = io.ReadAll(io.LimitReader(unpacker, maxRequestBytes+1))
	}
	if err != nil {
		return nil, malformed("a request's message can be compressed only with gzip")
	}
	if len(message) > maxRequestBytes {
		return nil, requestPastGRPCLimit
	}
	return message, nil
}

func (g nativeGRPC) request(body []byte) ([]byte, *refusal) {
	rest := bytes.NewReader(body)
	message, refused := g.next(rest)
	if refused == nil && (message == nil || rest.Len() > 0) {
		return nil, malformed("the body is not one gRPC message")
	}
	if refused == nil && len(message) > len(body) { // It was compressed, so its body was counted as less.
		refused = g.x.pass.hold(len(message) - len(body))
	}
	return message, refused
}

func (g nativeGRPC) answer(message []byte) error {
	return g.x.sendNext(grpcType, framed(messageFrame, message))
}

func (g nativeGRPC) end(refused *refusal) {
	prefix := http.TrailerPrefix
	if g.x.stream == nil { // A client's retry policy applies only to a call that ends with its headers.
		prefix, g.x.endsWithHeaders = "", true
		g.x.response.Header().Set("content-type", grpcType)
	}
	for _, trailer := range trailersOf(refused) {
		g.x.response.Header().Set(prefix+trailer[0], trailer[1])
	}
}

// converse relays a call in which the client streams too.
func (a *api) converse(x *exchange, m *method, g nativeGRPC) *refusal {
	headers, refused := beginCall(x, m)
	if refused != nil {
		return refused
	}
	// It lasts a whole shift. The service ends one without a valid token at once.
	_ = http.NewResponseController(x.response).SetReadDeadline(time.Time{})
	ctx, cancel := a.contextOf(x.request, m)
	defer cancel()
	m.service.awaitReplica(ctx)
	both := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
	stream, err := m.service.channel.NewStream(metadata.NewOutgoingContext(ctx, headers), both, m.path)
	if err != nil {
		return a.outcome(x, m, err)
	}

	badRequest := make(chan *refusal, 1)
	go func() {
		if refused := g.sendAll(stream); refused != nil {
			badRequest <- refused
			cancel()
		}
	}()
	for err == nil {
		var message []byte
		if err = stream.RecvMsg(&message); err == nil {
			x.pass.tokenAccepted()
			err = g.answer(message)
		}
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case status.Code(err) == codes.Canceled && len(badRequest) > 0 && x.request.Context().Err() == nil:
		return <-badRequest
	}
	return a.outcome(x, m, err)
}

// sendAll waits for the service's flow control, and so holds one message at most.
func (g nativeGRPC) sendAll(stream grpc.ClientStream) *refusal {
	for {
		message, refused := g.next(g.x.request.Body)
		if refused != nil {
			return refused
		}
		if message == nil {
			_ = stream.CloseSend()
			return nil
		}
		if stream.SendMsg(message) != nil {
			return nil // RecvMsg has the reason.
		}
	}
}
